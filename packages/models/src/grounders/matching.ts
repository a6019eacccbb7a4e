/** Which prediction answers for which gold box. All boxes are centres and sizes, as shares of the picture. */
import { munkres } from 'munkres';
import { type Centred, fromCentred, generalizedIou, iou } from '../images/geometry.js';

export type Match = [query: number, gold: number];

/** [gold][query] */
type Costs = Float64Array[];
type ClassCost = (query: number, gold: number) => number;

export const L1_WEIGHT = 5;
export const GIOU_WEIGHT = 2;
export const FOCAL_ALPHA = 0.25;

const SIM_OTA = { giouWeight: 3, radius: 2.5 / 32, candidates: 10, offCentre: 100, outside: 10_000 };

function table(gold: readonly Centred[], boxes: Float32Array, cost: ClassCost): Costs {
  return gold.map((_, target) =>
    new Float64Array(boxes.length / 4).map((_, query) => {
      const value = cost(query, target);
      if (!Number.isFinite(value)) throw new Error('The predictions are not finite: lower the learning rates');
      return value;
    }),
  );
}

const boxAt = (boxes: Float32Array, query: number): Float32Array => boxes.subarray(4 * query, 4 * query + 4);

function giouAt(boxes: Float32Array, query: number, gold: Centred): number {
  return generalizedIou(fromCentred(boxAt(boxes, query)), fromCentred(gold));
}

export function iouAt(boxes: Float32Array, query: number, gold: Centred): number {
  return iou(fromCentred(boxAt(boxes, query)), fromCentred(gold));
}

/** What the focal loss gains if this prediction is called right and not wrong. */
export function focalCost(logit: number): number {
  const p = 1 / (1 + Math.exp(-logit));
  const softplus = Math.max(logit, 0) + Math.log1p(Math.exp(-Math.abs(logit)));
  return FOCAL_ALPHA * (1 - p) ** 2 * (softplus - logit) - (1 - FOCAL_ALPHA) * p ** 2 * softplus;
}

/** One prediction for each gold box, at the least total of `classCost`, L1 and GIoU. */
export function hungarianMatches(boxes: Float32Array, gold: readonly Centred[], classCost: ClassCost): Match[] {
  const costs = table(gold, boxes, (query, target) => {
    const distance = gold[target].reduce((total, value, i) => total + Math.abs(value - boxes[4 * query + i]), 0);
    return classCost(query, target) + L1_WEIGHT * distance - GIOU_WEIGHT * giouAt(boxes, query, gold[target]);
  });
  return munkres(costs).map(([target, query]) => [query, target]);
}

/** SimOTA (Ge et al., 2021): a gold box takes more predictions the better they already overlap it. */
export function simOtaMatches(boxes: Float32Array, gold: readonly Centred[], logits: Float32Array): Match[] {
  const within = (query: number, [x, y]: Centred, reachX: number, reachY: number): boolean =>
    Math.abs(boxes[4 * query] - x) < reachX && Math.abs(boxes[4 * query + 1] - y) < reachY;
  const inside = (query: number, box: Centred): boolean => within(query, box, box[2] / 2, box[3] / 2);
  const near = (query: number, box: Centred): boolean => within(query, box, SIM_OTA.radius, SIM_OTA.radius);
  const queries = [...logits.keys()];
  const stray = queries.map((query) => !gold.some((box) => inside(query, box) || near(query, box)));
  const costs = table(gold, boxes, (query, target) => {
    const box = gold[target];
    const offCentre = inside(query, box) && near(query, box) ? 0 : SIM_OTA.offCentre;
    const fit = focalCost(logits[query]) - SIM_OTA.giouWeight * giouAt(boxes, query, box);
    return fit + offCentre + (stray[query] ? SIM_OTA.outside : 0);
  });
  const cheapestFirst = costs.map((cost) => queries.toSorted((a, b) => cost[a] - cost[b]));

  const owners = new Map<number, number>();
  for (const [target, box] of gold.entries()) {
    const best = Float64Array.from(queries, (query) => iouAt(boxes, query, box))
      .sort()
      .subarray(-SIM_OTA.candidates);
    const wanted = Math.max(1, Math.floor(best.reduce((total, overlap) => total + overlap, 0)));
    for (const query of cheapestFirst[target].slice(0, wanted)) {
      const offers = costs.map((cost) => cost[query]);
      owners.set(query, owners.has(query) ? offers.indexOf(Math.min(...offers)) : target);
    }
  }
  const served = new Set(owners.values());
  for (const [target, order] of cheapestFirst.entries()) {
    const free = served.has(target) ? undefined : order.find((query) => !owners.has(query));
    if (free !== undefined) owners.set(free, target);
  }
  return [...owners];
}
