/** The picture, and the objects lit up on it. */
import { byId, element } from './dom.js';
import { type Chosen, nameOf } from './reply.js';
import type { Scene } from './scene.js';

const picture = byId<HTMLImageElement>('picture');
const list = byId('objects');

/** Rejects, and changes nothing, if the browser cannot decode the picture. */
export async function showScene(scene: Scene): Promise<void> {
  const address = scene.picture && URL.createObjectURL(scene.picture);
  if (address) {
    await Object.assign(new Image(), { src: address })
      .decode()
      .catch(() => {
        URL.revokeObjectURL(address);
        throw new Error('This browser cannot read that picture. Try a PNG, JPEG or WebP.');
      });
  }
  URL.revokeObjectURL(picture.src);
  picture.hidden = !address;
  if (address) await Object.assign(picture, { src: address }).decode();
  list.replaceChildren();
}

function mark(object: Chosen, role: string, rank: number): HTMLElement {
  const item = element('li', role, element('span', '', `${nameOf(object)} ${Math.round(100 * object.score)}%`));
  if (!object.box || picture.hidden) return item;
  const { naturalWidth, naturalHeight } = picture;
  const clamp = (share: number): number => Math.min(Math.max(share, 0), 1);
  const [x, y, width, height] = object.box;
  const [left, right] = [x, x + width].map((edge) => clamp(edge / naturalWidth));
  const [top, bottom] = [y, y + height].map((edge) => clamp(edge / naturalHeight));
  const percent = (share: number): string => `${100 * share}%`;
  const edges = { left, top, width: right - left, height: bottom - top };
  for (const [edge, share] of Object.entries(edges)) item.style.setProperty(edge, percent(share));
  item.classList.add('boxed');
  // Neighbours take turns above and below, and a label stays within the picture.
  if (bottom < 0.92 && (rank % 2 === 1 || top < 0.08)) item.classList.add('below');
  else if (top < 0.08) item.classList.add('inside');
  item.classList.toggle('right', left > 0.6);
  return item;
}

export function lightUp(chosen: Chosen[], ambiguous: boolean): void {
  const marks = chosen.map((object, rank) => mark(object, ambiguous ? 'candidate' : 'referent', rank));
  list.replaceChildren(...marks);
}
