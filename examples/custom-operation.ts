// An operation from your own WGSL, with its gradient.
import {
  createRuntime,
  defineKernel,
  mul,
  sigmoid,
  sum,
  type Tensor,
  valueAndGrad,
  withGradient,
} from 'deixis/runtime';

const softplusKernel = defineKernel({
  name: 'softplus',
  inputs: ['x'],
  outputs: ['y'],
  params: { beta: 'f32' },
  wgsl: `fn each(i: u32) {
    y[i] = max(x[i], 0) + log(1 + exp(-abs(params.beta * x[i]))) / params.beta;
  }`,
});

function softplus(x: Tensor, beta = 1): Tensor {
  const y = x.runtime.empty(x.shape);
  softplusKernel({ x, y, beta });
  return withGradient(y, [x], (grad) => [mul(grad, sigmoid(mul(x, beta)))]);
}

export default async function customOperation(device: GPUDevice): Promise<unknown> {
  const rt = await createRuntime({ device });
  const x = rt.parameter([0, 100]);
  const { value, gradients } = valueAndGrad(new Map([['x', x]]), () => sum(softplus(x)));
  const result = { value: (await value.read())[0], gradient: [...((await gradients.get('x')?.read()) ?? [])] };
  rt.destroy();
  return result;
}
