/** What a plan may know about the device. */
export interface Target {
  /** SwiftShader has a class of its own because its loads cost far more than those of other software adapters. */
  adapterClass: 'hardware' | 'swiftshader' | 'software';
  subgroups: boolean;
}

export function targetOf(device: GPUDevice): Target {
  const { vendor, architecture, description, isFallbackAdapter } = device.adapterInfo;
  const name = `${vendor} ${architecture} ${description}`;
  const software = isFallbackAdapter || /llvmpipe|software|\bwarp\b|basic render/i.test(name);
  return {
    adapterClass: /swiftshader/i.test(name) ? 'swiftshader' : software ? 'software' : 'hardware',
    subgroups: device.features.has('subgroups'),
  };
}
