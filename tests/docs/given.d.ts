// What the manual's samples take as given.
type GivenTensor = import('@deixis/runtime').Tensor<'f32'>;

declare const rt: import('@deixis/runtime').Runtime;
declare const runtime: typeof rt;
declare const x: GivenTensor, w: GivenTensor, weight: GivenTensor;

declare const device: GPUDevice;
declare const encoder: GPUCommandEncoder;
declare const a: GPUBuffer, b: GPUBuffer, out: GPUBuffer;
declare const frame: GPUTexture, filtered: GPUTexture;

declare const embed: import('@deixis/models').Pipelines['feature-extraction'];
declare const typicalTexts: string[];
