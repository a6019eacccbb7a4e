import type { Lexicon } from './lexicon.js';
import { splitWords, type Word } from './words.js';

/** General nouns, and some of what they cover. Word vectors place the nouns that are not listed. */
const members: Record<string, string> = {
  car: `sedan hatchback suv coupe convertible minivan taxi jeep ford toyota honda bmw audi volkswagen nissan mazda
    volvo tesla mercedes chevrolet hyundai kia fiat renault peugeot subaru porsche`,
  bike: 'bicycle motorcycle motorbike',
  vehicle: 'car bike van truck bus tractor scooter trailer ambulance',
  flower: 'rose tulip orchid daisy lily sunflower daffodil lilac poppy bouquet',
  tree: 'oak pine maple birch willow palm spruce',
  plant: 'flower tree cactus fern ivy succulent shrub bush bamboo herb vine seedling bonsai',
  dog: 'puppy labrador terrier poodle retriever spaniel bulldog beagle hound collie husky',
  cat: 'kitten tabby',
  bird: 'parrot pigeon duck owl eagle sparrow swan goose crow hen',
  fish: 'salmon trout tuna cod goldfish carp shark',
  animal: 'dog cat bird fish horse cow sheep goat pig rabbit lion tiger elephant bear deer monkey zebra giraffe fox',
  fruit: 'apple pear banana lemon melon peach grape cherry mango strawberry plum pineapple',
  vegetable: 'carrot onion pepper potato tomato cabbage broccoli lettuce cucumber spinach',
  bread: 'loaf baguette bun sourdough bagel toast',
  drink: 'coffee tea juice soda cola lemonade milk smoothie',
  food: 'fruit vegetable bread cake sandwich pizza soup salad burger cheese pie cookie pasta',
  tool: 'hammer drill saw wrench chisel screwdriver pliers clamp shovel axe rake',
  instrument: 'guitar violin drum trumpet flute piano cello saxophone harp clarinet',
  weapon: 'sword dagger spear rifle pistol gun',
  phone: 'iphone smartphone',
  laptop: 'macbook thinkpad chromebook',
  appliance: 'kettle toaster fridge oven microwave blender dishwasher freezer stove',
  furniture: 'sofa chair table desk bed shelf wardrobe cabinet dresser bench stool armchair rug lamp',
  garment: `jacket coat dress shirt tshirt sweater skirt jeans trousers joggers shorts blouse hoodie vest suit hat
    shoe boot`,
  man: 'gentleman guy',
  woman: 'lady',
  child: 'kid boy girl baby toddler',
  person: 'man woman child doctor nurse teacher worker officer player student waiter customer chef driver',
};

/** Products are listed by make, with no noun: "Blue Ford Focus". */
const namedByMake = new Set(['car', 'phone', 'laptop']);
/** A word this close to the centre of a category belongs to it. */
const MEMBER = 0.45;

const listed = Object.entries(members).map(([name, words]) => ({ name, words: splitWords(words) }));
const parents = new Map(listed.flatMap(({ name, words }) => words.map(({ stem }) => [stem, name])));

export const isCategory = ({ stem }: Word): boolean => Object.hasOwn(members, stem);
export const isListedNoun = (word: Word): boolean => parents.has(word.stem) || isCategory(word);

/** Knows that a cactus is a plant. */
export class Categories {
  readonly #centres: Float32Array[];

  constructor(private readonly lexicon: Lexicon) {
    this.#centres = listed.map(({ words }) => lexicon.centre(words.filter((word) => lexicon.isWhole(word))));
  }

  /** All the categories of the thing that `words` describe, and whose noun is `kind`. */
  of(kind: Word, words: Word[]): string[] {
    const make = (): string | undefined =>
      words.map(({ stem }) => parents.get(stem)).find((name) => name && namedByMake.has(name));
    const found: string[] = [];
    const first = isListedNoun(kind) ? parents.get(kind.stem) : (make() ?? this.#nearest(kind));
    for (let name = first; name; name = parents.get(name)) found.push(name);
    return found;
  }

  #nearest(word: Word): string | undefined {
    if (!this.lexicon.isWhole(word)) return;
    const closeness = this.#centres.map((centre) => this.lexicon.closeness(word, centre));
    const best = Math.max(...closeness);
    return best >= MEMBER ? listed[closeness.indexOf(best)].name : undefined;
  }
}
