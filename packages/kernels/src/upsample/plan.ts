import { threadPerPack } from '../common/flat.js';
import { type Kernel, launch } from '../core/plan.js';
import { packWidth } from '../core/shape.js';
import * as shaders from '../generated/upsample.js';

/** `out` [batch, outHeight, outWidth, channels] = the nearest pixels of `x` [batch, height, width, channels] + `residual`. */
export interface UpsampleProblem {
  batch: number;
  height: number;
  width: number;
  channels: number;
  outHeight: number;
  outWidth: number;
  residual?: boolean;
}

type Params = Record<
  'images' | 'height' | 'width' | 'channels' | 'outHeight' | 'outWidth' | 'ratioY' | 'ratioX',
  number
>;

function paramsOf({ batch: images, height, width, channels, outHeight, outWidth }: UpsampleProblem): Params {
  return { images, height, width, channels, outHeight, outWidth, ratioY: height / outHeight, ratioX: width / outWidth };
}

export const upsampleKernel: Kernel<UpsampleProblem> = {
  name: 'upsample',
  variants: {
    nearest: {
      plan(problem) {
        const { batch, outHeight, outWidth, channels, residual = false } = problem;
        const { options, workgroups } = threadPerPack(batch * outHeight * outWidth * channels, packWidth(channels));
        const spec = { options: { ...options, RESIDUAL: residual }, operands: { residual } };
        return { launches: [launch(shaders.forward, { ...spec, params: paramsOf(problem), workgroups })] };
      },
    },
  },
};

/** `gradX` from `gradOut`. */
export const upsampleBackwardKernel: Kernel<UpsampleProblem> = {
  name: 'upsampleBackward',
  variants: {
    gather: {
      plan(problem) {
        const { batch, height, width, channels } = problem;
        const { options, workgroups } = threadPerPack(batch * height * width * channels, packWidth(channels));
        return { launches: [launch(shaders.backward, { options, params: paramsOf(problem), workgroups })] };
      },
    },
  },
};
