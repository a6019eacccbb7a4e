/** A checkpoint's preprocessing, from transformers' `preprocessor_config.json` or timm's `config.json`. */
import { count, type ModelConfig, refuse } from '../architectures/config.js';
import { type ModelFiles, messageOf, type ReadOptions, readJson } from '../sources/files.js';
import type { Size } from './geometry.js';
import { IMAGENET, type Preprocessing } from './preprocess.js';

type Statistics = Pick<Preprocessing, 'mean' | 'std'>;
type Geometry = Pick<Preprocessing, 'resize' | 'crop'>;

const FILE = 'preprocessor_config.json';
const MAX_SIDE = 8192;
const HALF: Statistics = { mean: [127.5, 127.5, 127.5], std: [127.5, 127.5, 127.5] };
const CLIP: Statistics = { mean: [122.7709383, 116.7460125, 104.09373615], std: [68.5005327, 66.6321579, 70.32316305] };

function side(config: ModelConfig, key: string, fallback = 0): number {
  return count(config, key, fallback, { max: MAX_SIDE });
}

/** Sizes were once numbers or pairs, and are now objects. */
function sizeOf(value: unknown): Size {
  const [height, width] = Array.isArray(value) ? value.slice(-2) : [value, value];
  const sides = typeof value === 'object' && !Array.isArray(value) ? (value as ModelConfig) : { height, width };
  return { width: side(sides, 'width'), height: side(sides, 'height') };
}

function edgesOf({ size, max_size }: ModelConfig): ModelConfig {
  return typeof size === 'object' && size ? (size as ModelConfig) : { shortest_edge: size, longest_edge: max_size };
}

function cropShare(config: ModelConfig): number {
  const share = config.crop_pct ?? 0.875;
  return typeof share === 'number' && share >= 0.1 && share <= 1 ? share : refuse('crop_pct', share, 'from 0.1 to 1');
}

/** One value for each channel, taken to the scale of bytes. */
function triple(config: ModelConfig, key: string, byteScale: number, fallback: readonly number[]): number[] {
  const value = config[key] ?? fallback.map((byte) => byte / 255);
  const values: unknown[] = Array.isArray(value) ? value : [value, value, value];
  const isValid = (x: unknown): x is number => Number.isFinite(x) && (x !== 0 || !key.endsWith('std'));
  if (values.length !== 3 || !values.every(isValid)) refuse(key, value, 'a number for each of 3 channels');
  return values.map((x) => x * byteScale);
}

function filterOf(key: string, value: unknown): Preprocessing['filter'] {
  if (value === 2 || value === 'bilinear') return 'bilinear';
  return value === 3 || value === 'bicubic' ? 'bicubic' : refuse(key, value, 'bilinear (2) or bicubic (3)');
}

const PROCESSORS: Record<string, Statistics & { resample: number; geometry(config: ModelConfig): Geometry }> = {
  ConvNext: {
    ...HALF,
    resample: 3,
    geometry(config) {
      const edge = side(edgesOf(config), 'shortest_edge', 384);
      if (edge >= 384) return { resize: sizeOf(edge) };
      return { resize: { shortestEdge: Math.floor(edge / cropShare(config)) }, crop: sizeOf(edge) };
    },
  },
  Detr: {
    ...IMAGENET,
    resample: 2,
    geometry(config) {
      const edges = edgesOf(config);
      if (edges.height) return { resize: sizeOf(edges) };
      if (edges.max_height) refuse('size', config.size, 'a height and a width, or a shortest and a longest edge');
      const [shortestEdge, longestEdge] = [side(edges, 'shortest_edge', 800), side(edges, 'longest_edge', 1333)];
      return { resize: { shortestEdge, longestEdge, rule: 'detr' } };
    },
  },
  OwlViT: {
    ...CLIP,
    resample: 3,
    geometry(config) {
      if (config.do_center_crop) refuse('do_center_crop', true, 'false');
      return { resize: sizeOf(config.size ?? 768) };
    },
  },
};

function fromTransformers(config: ModelConfig): Preprocessing {
  const type = config.image_processor_type ?? config.feature_extractor_type;
  const family = String(type).replace(/(ImageProcessor|FeatureExtractor).*/, '');
  if (!Object.hasOwn(PROCESSORS, family))
    refuse('image_processor_type', type, `that of ${Object.keys(PROCESSORS).join(', ')}`);
  const defaults = PROCESSORS[family];
  const factor = config.do_rescale === false ? 1 : (config.rescale_factor ?? 1 / 255);
  if (typeof factor !== 'number' || !(factor > 0)) refuse('rescale_factor', factor, 'a number above 0');
  const statistics = config.do_normalize === false ? { image_mean: 0, image_std: 1 } : config;
  return {
    ...(config.do_resize === false ? {} : defaults.geometry(config)),
    filter: filterOf('resample', config.resample ?? defaults.resample),
    mean: triple(statistics, 'image_mean', 1 / factor, defaults.mean),
    std: triple(statistics, 'image_std', 1 / factor, defaults.std),
  };
}

function fromTimm(config: ModelConfig): Preprocessing {
  const crop = sizeOf(config.input_size ?? 224);
  const [width, height] = [crop.width, crop.height].map((length) => Math.floor(length / cropShare(config)));
  const mode = config.crop_mode ?? 'center';
  if (mode !== 'squash' && !(mode === 'center' && width === height))
    refuse('crop_mode', mode, '"squash", or "center" with a square input');
  return {
    resize: mode === 'squash' ? { width, height } : { shortestEdge: width },
    crop: { ...crop, rounding: 'even' },
    filter: filterOf('interpolation', config.interpolation ?? 'bicubic'),
    mean: triple(config, 'mean', 255, IMAGENET.mean),
    std: triple(config, 'std', 255, IMAGENET.std),
  };
}

export async function readPreprocessing(files: ModelFiles, options: ReadOptions = {}): Promise<Preprocessing> {
  const config = await readJson<ModelConfig>(files, 'config.json', options);
  // timm's oldest configs have these settings at the top.
  const timm = (config?.pretrained_cfg ?? (config?.input_size && config)) as ModelConfig | undefined;
  const settings = timm ?? (await readJson<ModelConfig>(files, FILE, options));
  if (!settings) throw new Error(`${files.name} has no ${FILE}.`);
  try {
    return timm ? fromTimm(settings) : fromTransformers(settings);
  } catch (cause) {
    throw new Error(`Cannot use ${timm ? 'config.json' : FILE} of ${files.name}. ${messageOf(cause)}`, { cause });
  }
}
