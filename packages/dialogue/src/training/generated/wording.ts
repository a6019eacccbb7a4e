/** The words of generated conversations. `@` stands for a phrase, and `#` for a noun. */

const list = (items: string): string[] => items.split('|').map((item) => item.trim());

export interface Domain {
  kinds: string[];
  /** Words that go before a noun. */
  traits: string[];
}

export const domains: Domain[] = [
  ['mug|plate|bowl|kettle|pan|teapot|jug|spoon|fork|jar|toaster', 'ceramic|steel|chipped|glass|enamel|copper|dirty'],
  ['bolt|nut|washer|screw|bracket|hinge|spring|rivet|gasket', 'M3|M4|M6|M8|hex|brass|zinc|rusty|long|short'],
  ['hammer|drill|saw|wrench|chisel|clamp|screwdriver|ladder', 'cordless|heavy|old|new|steel|electric|broken'],
  ['pen|pencil|stapler|folder|marker|ruler|envelope|binder', 'plastic|thick|thin|metal|used|A4|A5'],
  ['laptop|monitor|keyboard|mouse|phone|cable|charger|speaker|camera', 'wireless|refurbished|gaming|slim|USB|4K'],
  ['apple|pear|pepper|onion|melon|tomato|lemon|cake|sandwich', 'ripe|organic|sliced|fresh|frozen|bruised'],
  ['car|van|truck|bike|scooter|bus|trailer|tractor', 'electric|vintage|dented|diesel|parked|muddy'],
  ['cat|dog|rabbit|parrot|horse|sheep|puppy|fish', 'fluffy|sleeping|young|spotted|old|hungry'],
  ['block|ball|cube|cylinder|cone|ring|doll|robot|puzzle', 'wooden|rubber|shiny|matte|soft|small|large'],
  ['fern|cactus|rose|orchid|tulip|pot|shovel|hose', 'potted|wilted|tall|dwarf|hanging|flowering'],
  ['guitar|violin|drum|trumpet|flute|amplifier|piano', 'acoustic|electric|vintage|student|polished'],
  ['book|magazine|map|poster|painting|photo|card', 'signed|torn|framed|French|antique|glossy'],
  ['beaker|flask|pipette|tube|bottle|tray|syringe', 'empty|full|sterile|cracked|sealed|labelled'],
  ['button|icon|tab|chart|window|slider|file|menu', 'disabled|round|square|pinned|hidden|selected'],
  ['sword|shield|potion|key|chest|helmet|scroll|door', 'iron|magic|cursed|locked|ancient|glowing'],
  ['tent|backpack|racket|paddle|rope|torch|skateboard', 'waterproof|folding|junior|carbon|padded'],
  ['watch|necklace|bracelet|wallet|belt|scarf|umbrella|bag', 'leather|silk|vintage|canvas|engraved'],
  ['sofa|chair|table|lamp|desk|rug|mirror|vase|cushion|clock', 'oak|velvet|leather|round|modern|marble'],
  ['jacket|coat|dress|shirt|sweater|hat|skirt|jeans|boots|shorts', 'denim|wool|striped|floral|leather|linen'],
].map(([kinds, traits]) => ({ kinds: list(kinds), traits: list(traits) }));

export const colours = list('red|blue|green|black|white|yellow|grey|brown|pink|purple|orange|silver');
export const parts = list('handle|lid|logo|label|sticker|strap|dent|ribbon|scratch|tag');

const requests = `@|@|@ please|I'll take @|I want @|Show me @|Tell me about @|Tell me more about @|Can I see @?|Pick up @|
  Hand me @|Pass me @, please|Add @ to my cart|Put @ in the basket|Could you wrap @ for me?|I like @|Delete @|Select @|
  What about @?|How about @?|What's the price of @?|Do you have @ in stock?|Bring @ over here|I'd like to buy @|
  Can you move @?|Let's go with @|Give me the details on @|Who made @?|I need @|Open @|Take @ away|Grab @ for me|
  Can I have a closer look at @?|What do you think of @?|Thanks. Now get me @|OK, I'll have @|Can I try @?|Remove @|
  What can you tell me about @?|Hi, I'm interested in @|Zoom in on @|Could I borrow @?|I'd go for @|Check @ for damage`;
export const aboutOne =
  list(`${requests}|How much is @?|How much is @?|How much does @ cost?|Is @ on sale?|Where is @ from?|
  What is @ made of?|How heavy is @?|Does @ come with a warranty?|What size is @?|Is @ any good?|@ looks nice|
  What brand is @?|How old is @?|Is @ still available?|@ is perfect|What's @?|Does @ come in other sizes?|
  Does @ come in blue?|Is @ available in black?|Does @ come in a bigger size?|What does @ do?|Tell me how much @ is`);
export const aboutSeveral =
  list(`${requests}|How much are @?|How much are @?|How much do @ cost?|Are @ on sale?|Compare @|
  What are @ made of?|What sizes are @?|@ look great|What's the difference between @?|Are @ available?`);

export const followUps = list(`How much?|What's the price?|And the size?|What's its price?|I'll take it|Tell me more`);
export const answers = list(`@|@|@|@, please|I mean @|I meant @|Sorry, @|Oh, @|@, thanks|I was talking about @|Um, @`);
export const questions =
  list(`Which one do you mean?|Which one?|Sorry, which one?|Which # do you mean?|Which # would you like?|
  There are several. Which one do you want?|Could you be more specific?|Can you clarify which #?`);
export const confirmations = list(`Yes|Yes, please|Yeah|Yes, that one|That's the one|Yep, that's it|Exactly|Correct`);
export const offers =
  list(`We have @.|How about @?|I can offer @.|Take a look at @.|I found @.|You might like @.|I can see @.|
  What do you think of @?|I'd recommend @.|We've got @ on sale.`);
export const wordlessOffers = {
  one: list(`This one is on sale.|Here you go.|How about this one?|This is our best seller.|I'd suggest this.`),
  several: list(`These are on sale.|Here is what I found.|Take a look at these.|We have a few.|These just came in.`),
};
export const acknowledgements = list(`Sure.|It is $20.|Done.|Good choice.|I added it.|Here you go.|Yes, it is.`);
export const greetings = list(`Hello! How can I help?|Hi there.|What can I do for you?|Welcome!|Anything else?`);
export const openers = list(`Hi|What do you have?|Can you recommend something?|What's on sale?|Show me what you've got|
  I'm looking for a gift|What's new?|Hello, can you help me?`);

export const smallTalk = list(`Thanks!|Thank you, goodbye|Hello|Hi there|Good morning|What time do you close?|
  Do you deliver?|Where is the exit?|Can I pay by card?|That's all, thanks|Never mind|No thanks|I'm just looking|
  How are you today?|It's raining outside|What's your return policy?|Is it going to rain?|What time is it?|
  That's all for today|Can I talk to a manager?|Where are the fitting rooms?|OK|Great, thank you|Bye|
  Is there parking nearby?|How long does shipping take?|Sorry, I have to go|It was nice talking to you|Help|
  Are you open on Sundays?|Thanks, that was helpful|Do you have anything cheaper?|What else do you have?|
  Wait one moment|Give me a second|All right|Is this shop open late?|Who are you?|Tell me a joke|Got it, thanks|
  What's the weather like?|Let me think|Where do I pay?|Nice to meet you|Have a good one|That will be all`);
export const searches = list(`Do you have a #?|I'm looking for a #|I need a new #|Do you sell any kind of #?|
  Can you recommend a #?|Is there a cheaper #?|Have you got a good #?|I'd like to find a # for my sister`);
