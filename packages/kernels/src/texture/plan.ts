import { type Kernel, launch, type Plan } from '../core/plan.js';
import * as shaders from '../generated/texture.js';

/** `out` is the texture's first level: four f32 for each texel, or with `packed` one word of RGBA bytes. */
export interface ReadTextureProblem {
  texture: GPUTexture;
  packed: boolean;
}

/** `x` is [height, width, channels], and fills the texture's first level. */
export interface WriteTextureProblem {
  texture: GPUTexture;
  channels: number;
}

function texelGrid({ width, height }: GPUTexture): { params: { width: number; texels: number }; workgroups: number } {
  return { params: { width, texels: width * height }, workgroups: Math.ceil((width * height) / 256) };
}

function planRead({ texture, packed }: ReadTextureProblem): Plan {
  const options = { PACKED: packed, SRGB: texture.format.endsWith('-srgb') };
  const read = launch(shaders.readTexture, { options, ...texelGrid(texture) });
  return { launches: [{ ...read, texture: { texture, layout: { texture: { sampleType: 'unfilterable-float' } } } }] };
}

function planWrite({ texture, channels }: WriteTextureProblem): Plan {
  const { format } = texture;
  const write = launch(shaders.writeTexture, {
    options: { FORMAT: format, CHANNELS: channels },
    ...texelGrid(texture),
  });
  return { launches: [{ ...write, texture: { texture, layout: { storageTexture: { format } } } }] };
}

export const readTextureKernel: Kernel<ReadTextureProblem> = {
  name: 'readTexture',
  variants: { 'thread-per-texel': { plan: planRead } },
};

export const writeTextureKernel: Kernel<WriteTextureProblem> = {
  name: 'writeTexture',
  variants: { 'thread-per-texel': { plan: planWrite } },
};
