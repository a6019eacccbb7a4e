/** The words of generated conversations. `@` stands for a phrase, `#` for a noun, `%` a verb, `~` a state and `+` an ending. */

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
  ['cat|dog|rabbit|parrot|horse|sheep|hamster|fish', 'fluffy|sleeping|young|spotted|old|hungry'],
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

/** General nouns and their members, some of which the resolver does not list. */
export const categories = [
  ['plant', 'cactus|fern|orchid|ivy|palm|geranium|lavender|moss|basil'],
  ['animal', 'horse|rabbit|goat|duck|wolf|donkey|turtle|camel'],
  ['fruit', 'apple|banana|mango|peach|lime|apricot|fig'],
  ['tool', 'hammer|drill|wrench|shovel|crowbar|lathe'],
  ['car', 'Ford Fiesta|Honda Civic|Volvo estate|sedan|Jaguar|Skoda Octavia|limousine'],
  ['instrument', 'violin|flute|piano|banjo|accordion|trombone'],
  ['drink', 'coffee|juice|lemonade|cider|cocoa'],
  ['appliance', 'toaster|fridge|oven|microwave|dryer'],
].map(([general, kinds]): [string, string[]] => [general, list(kinds)]);
export const codes = [
  'M3|M4|M5|M6|M8|M10',
  'A3|A4|A5|A6',
  '12 mm|20 mm|35 mm|50 mm|8 mm',
  '2019|2020|2021|2022|2023',
  '250g|500g|750g|1kg|2kg',
  '16 GB|32 GB|64 GB|128 GB',
  'size 7|size 8|size 10|size 11|size 3',
].map(list);
export const opinions = list('nice|lovely|cute|ugly|fancy|weird|cool|beautiful|stupid|trusty old|funny looking|same');

export const verbs = list(`clean|wash|fix|repair|paint|lift|weigh|measure|count|scan|inspect|test|sell|ship|return|
  replace|rotate|copy|rename|hide|highlight|mark|lock|unlock|charge|start|stop|turn on|turn off|switch off|put away|
  throw out|set aside|bring back|hold|drop|fetch|find|locate|describe|identify|reserve|rent|order|cancel|keep|share|
  send|print|save|load|unload|carry|push|pull|touch|use|try|feed|water|empty|fill|heat|cut|flip|shake|polish|follow|
  watch|look at|point to|go to|focus on|click|tap|drag|resize|label|deliver|collect|donate|insure|store|adjust`);
export const states = list(`ready|safe|broken|expensive|cheap|clean|wet|hot|too heavy|working|reliable|popular|mine|
  fine|real|suitable for beginners|easy to use|missing|in the way|worth it|damaged|included|sold|gorgeous|noisy`);
export const endings = list(`for me|now|today|please|right away|when you can|before Friday|for my brother|carefully|
  as soon as possible|again|if you can|this afternoon|by tomorrow|for a minute|and let me know|, thanks|later|too`);
export const leadIns = list(`Hi.|OK.|Great.|Thanks.|Hmm.|Excuse me.|Right.|Good.|Quick question.|I see.|That's nice.|
  Sounds good.|No problem.|Wait.|Perfect!`).map((text) => `${text} `);
export const commands = list('% @|% @|% @ +|Please % @|Could you % @?|Can I % @?');
export const plainRequests = list(`% @|I want @|Give me @|I'll take @|Can you % @?|I'd like @|Get @|@`);

const requests = `% @|% @|% @|% @|% @ +|% @ +|% @ +|Please % @|Could you % @ +?|Can I % @?|I want to % @|We should % @ +|
  How do I % @?|Don't % @|Did you % @?|When will you % @?|Let's % @|Is it OK to % @?|I need you to % @ +|Who owns @?|
  Why did you % @?|I can't find @|Careful with @!|What's wrong with @?|My friend would love @|I was looking at @|
  What's the history of @?|I'm not sure about @|There's a problem with @|How long does it take to % @?|Now @|And @?|
  @|@|@ please|I'll take @|I want @|Show me @|Tell me about @|Tell me more about @|Can I see @?|Pick up @|
  Hand me @|Pass me @, please|Add @ to my cart|Put @ in the basket|Could you wrap @ for me?|I like @|Delete @|Select @|
  What about @?|How about @?|What's the price of @?|Do you have @ in stock?|Bring @ over here|I'd like to buy @|
  Can you move @?|Let's go with @|Give me the details on @|Who made @?|I need @|Open @|Take @ away|Grab @ for me|
  Can I have a closer look at @?|What do you think of @?|Thanks. Now get me @|OK, I'll have @|Can I try @?|Remove @|
  What can you tell me about @?|Hi, I'm interested in @|Zoom in on @|Could I borrow @?|I'd go for @|Check @ for damage`;
export const aboutOne =
  list(`${requests}|How much is @?|How much is @?|How much does @ cost?|Is @ on sale?|Where is @ from?|
  What is @ made of?|How heavy is @?|Does @ come with a warranty?|What size is @?|Is @ any good?|@ looks nice|
  What brand is @?|How old is @?|Is @ still available?|@ is perfect|What's @?|Does @ come in other sizes?|
  Does @ come in blue?|Is @ available in black?|Does @ come in a bigger size?|What does @ do?|Tell me how much @ is|
  Is @ ~?|Is @ ~?|Is @ ~?|@ is ~|@ seems ~|I think @ is ~|Isn't @ ~?|Why is @ ~?|@ isn't ~|Where is @?|Where did @ go?|
  @ sounds good|Does @ need batteries?|When did @ arrive?|Has @ been checked?|Whose is @?|@ would be great`);
export const aboutSeveral =
  list(`${requests}|How much are @?|How much are @?|How much do @ cost?|Are @ on sale?|Compare @|
  What are @ made of?|What sizes are @?|@ look great|What's the difference between @?|Are @ available?|Are @ ~?|@ are ~|
  Do @ have the same price?|Which is better, @?|Where are @?`);

export const followUps = list(`How much?|What's the price?|And the size?|What's its price?|I'll take it|Tell me more`);
export const answers = list(`@|@|@|@, please|I mean @|I meant @|Sorry, @|Oh, @|@, thanks|I was talking about @|Um, @`);
export const questions =
  list(`Which one do you mean?|Which one?|Sorry, which one?|Which # do you mean?|Which # would you like?|
  There are several. Which one do you want?|Could you be more specific?|Can you clarify which #?`);
export const confirmations = list(`Yes|Yes, please|Yeah|Yes, that one|That's the one|Yep, that's it|Exactly|Correct`);
export const checks = list('This one?|Is this it?|Is this yours?|Do you mean this one?|Here you go.|Shall I get this?');
export const redirections =
  list(`Not that one. @|Not that one. @|Not that, @|No, @|No, not that one. I want @|No, I meant @|
  No, it's @|Wrong one. @, please|Not this one, I asked for @|I'd rather have @|Nope. % @|No thanks. What about @?|
  I don't want that. % @|That's not it. I mean @|Actually, @`);
export const rejections =
  list(`Not that @|No, not that @|Wrong @|That's the wrong @|No, the other @|Wrong one, the other @|
  Not this @|% the other @ instead`);
export const declines = list(`None of those|None of them, sorry|Never mind|Forget it|No thanks|Neither|Let me think|
  I don't like any of those|Hold on a second|I'll ask my partner|Maybe later|First, how do I pay?`);
export const aboutTheList = list(`Which one is ~?|Which one do you recommend?|Which one is better?|Are any of them ~?|
  Which of those is ~?|Are they all ~?|% them all|Do they all come with a warranty?|Can I % them together?`);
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
  What's the weather like?|Let me think|Where do I pay?|Nice to meet you|Have a good one|That will be all|
  It's cold in here|It's getting late|Is it far to the station?|Call my mother|Set a timer for ten minutes|Play some music|
  Start over|Go back|Cancel|Stop|Log me out|Show the settings|Turn up the volume|What's the date?|I'm tired|My knee hurts|
  First, tell me the rules|One more question|Just a second|That makes sense|That's funny|This is taking too long|
  Is this the right place?|You're right|I left my wallet at home|What can you do?|Keep the change|Oops|Wow!|Good night|
  I have two questions|How does this work?|Who is in charge here?|I was here last week|See you next time|No|Not now|
  Do you take cash?|What's the total?|Can I get a receipt?|I'll be back in an hour|Sorry, what?|Say that again`);
export const searches = list(`Do you have a #?|I'm looking for a #|I need a new #|Do you sell any kind of #?|
  Can you recommend a #?|Is there a cheaper #?|Have you got a good #?|I'd like to find a # for my sister|I'm shopping for a #|
  Do you have any kind of #?|How do I choose a #?|I once had a #|Is there a # anywhere?`);
