/** The closed word classes of English that phrase finding needs. Open classes come from the scene itself. */

const list = (words: string): string[] => words.trim().split(/\s+/);
const set = (words: string): ReadonlySet<string> => new Set(list(words));

/** Maps each word to the key of its row. */
function classes<K extends string>(rows: Record<K, string>): ReadonlyMap<string, K> {
  return new Map(Object.entries<string>(rows).flatMap(([key, words]) => list(words).map((word) => [word, key as K])));
}

/** Tells whether two words share a row. */
function families(rows: string[]): (a: string, b: string) => boolean {
  const kin = new Map<string, Set<string>>();
  for (const row of rows.map(list)) for (const word of row) kin.set(word, new Set([...(kin.get(word) ?? []), ...row]));
  return (a, b) => kin.get(a)?.has(b) ?? false;
}

export const spellings = classes({
  grey: 'gray greyish grayish',
  gold: 'golden',
  wood: 'wooden',
  tshirt: 'tee',
  trouser: 'pant slack',
  sofa: 'couch',
  rug: 'carpet',
  shelf: 'shelve shelving',
  knife: 'knive',
  television: 'tv tvs telly',
  photo: 'photograph',
  garment: 'clothe clothing',
  stripe: 'striped stripy stripey striple',
  spot: 'spotted spotty dot dotted polka',
  check: 'checkered checked chequered',
  floral: 'flowery flowered',
  camouflage: 'camo',
  plain: 'solid',
  dark: 'darker darkest',
  light: 'lighter lightest pale',
  big: 'large bigger larger biggest largest huge',
  small: 'little smaller smallest tiny',
});

export const irregularPlurals = classes({
  man: 'men',
  woman: 'women',
  person: 'people',
  child: 'children',
  mouse: 'mice',
  foot: 'feet',
  tooth: 'teeth',
  goose: 'geese',
  loaf: 'loaves',
  leaf: 'leaves',
  scarf: 'scarves',
  cactus: 'cacti',
});

export const colours = set(`black white grey brown blue green red yellow purple violet pink maroon olive orange beige
  gold silver navy teal turquoise tan cream burgundy lavender khaki charcoal crimson cyan magenta`);
export const shades = set('light dark');

export const nearColours = families([
  'purple violet lavender magenta maroon',
  'red maroon burgundy crimson',
  'pink red magenta',
  'pink violet',
  'green olive teal',
  'blue navy teal turquoise cyan',
  'brown beige tan khaki wood',
  'white cream beige',
  'grey silver charcoal',
  'black charcoal',
  'yellow gold orange',
]);

/** Nouns that speakers use for one another. */
export const nearNouns = families([
  'trouser jean jogger sweatpant legging',
  'shirt tshirt top blouse tank',
  'sweater jumper pullover sweatshirt hoodie cardigan',
  'sweater top',
  'coat jacket blazer parka',
  'shoe sneaker trainer boot sandal loafer',
  'hat cap beanie',
  'chair armchair seat stool',
  'sofa loveseat settee',
  'shelf bookshelf bookcase',
  'mug cup',
  'laptop computer notebook',
  'phone smartphone mobile',
  'bag backpack handbag purse',
  'wrench spanner',
  'box carton crate',
  'man gentleman guy',
  'woman lady',
  'child kid',
]);

/** Nouns that fit any object. */
export const genericNouns = set('one item thing object option piece pair product model version choice');
/** After a direction, they mean all that lies there: "the top row". */
export const groupNouns = set('row column');
/** Before "of", they do not say what a thing is: "a slice of cake". */
export const measureNouns = set('pair piece slice set pack bunch');
/** Before a numeral, they count along a list: "option 2". */
export const listNouns = set('number # option item result choice');

export const determiners = classes({
  definite: 'the',
  demonstrative: 'that this those these',
  universal: 'both all each every either',
  indefinite: 'a an any some another no which what more',
  possessive: 'my your our his her',
});
export const pronouns = set('it its they them their he him she everything');
export const pluralWords = set('those these they them their both all each every either everything');
export const negations = set('not except excluding without isnt arent dont didnt neither nor none besides wrong');
export const otherWords = set('other remaining');
export const backReferences = set(`earlier before previous previously mentioned showed shown suggested recommended
  pointed added discussed talked asked looked`);
export const takingWords = set('add added adding cart bag basket order put');
export const clarifyingWords = set('which mean referring clarify specify specific');

export const numbers: ReadonlyMap<string, number> = new Map(
  list('two three four five six').flatMap((word, i): [string, number][] => [
    [word, i + 2],
    [String(i + 2), i + 2],
  ]),
);

const ordinalNames = list('first second third fourth fifth sixth seventh eighth ninth tenth');

/** The ordinal that each numeral stands for in "option 2". */
export const numerals: ReadonlyMap<string, string> = new Map(
  list('one two three four five six seven eight nine ten').flatMap((word, i): [string, string][] => [
    [word, ordinalNames[i]],
    [String(i + 1), ordinalNames[i]],
  ]),
);

/** From zero; −1 is the last. */
export const ordinals: ReadonlyMap<string, number> = new Map([
  ...[ordinalNames, list('1st 2nd 3rd 4th 5th 6th 7th 8th 9th 10th')].flatMap((row) =>
    row.map((word, i): [string, number] => [word, i]),
  ),
  ['former', 0],
  ['last', -1],
  ['latter', -1],
  ['final', -1],
]);

const directionWords = {
  left: 'left leftmost lefthand',
  right: 'right rightmost righthand',
  top: 'top topmost upper uppermost high higher highest up',
  bottom: 'bottom bottommost lower low lowest down',
  middle: 'middle center centre central',
  front: 'front closest nearest closer nearer foreground',
  back: 'back rear background farther further',
};
export type Direction = keyof typeof directionWords;
export const directions = classes(directionWords);
export const extremes = set('far furthest farthest very end leftmost rightmost topmost bottommost highest lowest');

const sizeWords = {
  big: 'big large huge bigger larger biggest largest',
  small: 'small little tiny smaller smallest',
  tall: 'tall taller tallest',
  short: 'shorter shortest',
  wide: 'wider widest',
  narrow: 'narrower narrowest',
};
export type Size = keyof typeof sizeWords;
export const sizes = classes(sizeWords);

const relationWords = {
  beside: 'next beside near nearest closest by against',
  between: 'between',
  above: 'above over atop on',
  below: 'below under underneath beneath',
  behind: 'behind',
};
export type Relation = keyof typeof relationWords | Direction | 'away';
export const relations = classes(relationWords);

/** Words after which a noun phrase tells where or what the one before it is. */
export const attachingWords = new Set([...relations.keys(), ...list('in at from inside toward towards along around')]);
export const participles = set('wearing holding carrying showing containing');
export const qualifyingWords = new Set([...attachingWords, ...list('with of thats is are has have made')]);
export const conjunctions = set('and or but vs versus plus also than , ;');
export const sentenceEnds = set('. ? !');

/** Words that end a run of modifiers and nouns. */
export const functionWords = new Set([
  ...determiners.keys(),
  ...pronouns,
  ...negations,
  ...attachingWords,
  ...conjunctions,
  ...sentenceEnds,
  ...list(`i im ill id ive me we us you youve youre there here is are was were be been am do does did have has had can
    could would will should may might of to for with about as like into onto off out if so then too now just please
    thanks thank yes yeah ok okay how much many who where when why whats thats theyre lets let tell show give get take
    want need see know look looks mean meant cost costs come comes go goes compare add put buy grab pick hand pass
    bring move again instead only still really actually well similar made available something anything else sorry
    whose whos wheres hows heres hes shes cant doesnt wont wasnt rather apart wait yep nope oh um hmm today tomorrow
    yet away before after because while until sounds seem seems smells tastes feels works contain contains include includes
    needs belong belongs weigh weighs`),
]);
