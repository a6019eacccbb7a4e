/** Names an object's colours from its pixels, which an open-vocabulary grounder judges poorly. */
import type { Box } from '@deixis/models';

/** Samples along each side. The outermost lie just outside the box, and show the background. */
export const GRID = 16;
/** How much of its votes a colour loses if it is all of the background. */
const BACKGROUND_DISCOUNT = 0.9;
/** A box's middle is likelier to be the object than its corners are. This is the spread of that bell, in sides. */
const SPREAD = 0.2;
/** A second colour is named if it has this share of the first one's votes. */
const SECOND_SHARE = 0.6;
/** Each colour's last hue, in degrees. */
const HUES = Object.entries({ red: 12, orange: 40, yellow: 62, green: 175, blue: 255, purple: 335 });

function hueOf(red: number, green: number, blue: number): number {
  const degrees = (Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI;
  return (degrees + 360) % 360;
}

/** One of the eleven basic colour words, for bytes. */
function colourOf(red: number, green: number, blue: number): string {
  const value = Math.max(red, green, blue) / 255;
  const chroma = value - Math.min(red, green, blue) / 255;
  const saturation = chroma / value;
  if (chroma < 0.03 || value < 0.1 || saturation < 0.16)
    return value < 0.25 ? 'black' : value > 0.62 ? 'white' : 'grey';
  const hue = hueOf(red, green, blue);
  const [name] = HUES.find(([, last]) => hue < last) ?? HUES[0];
  if ((name === 'red' || hue > 300) && saturation < 0.5 && value > 0.5) return 'pink';
  if (name === 'orange' && (value < 0.7 || saturation < 0.55)) return 'brown';
  // Dark yellow is olive.
  if (name === 'yellow' && value < 0.6) return hue < 55 ? 'brown' : 'green';
  return name;
}

/** The area to sample for an object. */
export function withRim([x, y, width, height]: Box): Box {
  const [across, down] = [width / (GRID - 2), height / (GRID - 2)];
  return [x - across, y - down, GRID * across, GRID * down];
}

/** "red" or "black and white", from `GRID` rows of RGB samples. */
export function nameColours(samples: ArrayLike<number>): string {
  const tallies = new Map<string, { votes: number; rim: number }>();
  for (let at = 0; at < GRID ** 2; at++) {
    const cells = [at % GRID, Math.floor(at / GRID)];
    const name = colourOf(samples[3 * at], samples[3 * at + 1], samples[3 * at + 2]);
    const tally = tallies.get(name) ?? { votes: 0, rim: 0 };
    const [x, y] = cells.map((cell) => (cell + 0.5) / GRID - 0.5);
    if (cells.includes(0) || cells.includes(GRID - 1)) tally.rim += 1 / (4 * (GRID - 1));
    else tally.votes += Math.exp(-(x ** 2 + y ** 2) / (2 * SPREAD ** 2));
    tallies.set(name, tally);
  }
  const [first, second] = [...tallies]
    .map(([name, { votes, rim }]) => ({ name, score: votes * (1 - BACKGROUND_DISCOUNT * rim) }))
    .sort((a, b) => b.score - a.score);
  return second?.score >= SECOND_SHARE * first.score ? `${first.name} and ${second.name}` : first.name;
}
