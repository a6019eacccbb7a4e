/** What a plan may know about the device. */
export interface Target {
  /** SwiftShader has a class of its own because its loads cost far more than those of other software adapters. */
  adapterClass: 'hardware' | 'swiftshader' | 'software';
  subgroups: boolean;
  /** The side of the square f16 fragments that the matrix units take, if the device has that experimental feature. */
  subgroupMatrix?: { fragment: number; subgroup: number };
}

interface SubgroupMatrixConfig extends Record<'M' | 'N' | 'K', number> {
  componentType: string;
  resultComponentType: string;
}

/** The feature's name says nothing of the types on offer, so this goes by the configurations. */
function subgroupMatrixOf({ features, adapterInfo }: GPUDevice): Target['subgroupMatrix'] {
  if (!features.has('chromium-experimental-subgroup-matrix') || !features.has('shader-f16')) return undefined;
  const {
    subgroupMatrixConfigs = [],
    subgroupMinSize,
    subgroupMaxSize: subgroup,
  } = adapterInfo as GPUAdapterInfo & { subgroupMatrixConfigs?: SubgroupMatrixConfig[] };
  const fragment = [16, 8].find((side) =>
    subgroupMatrixConfigs.some(
      ({ M, N, K, componentType, resultComponentType }) =>
        `${componentType} ${resultComponentType} ${[M, N, K]}` === `f16 f32 ${[side, side, side]}`,
    ),
  );
  // lavapipe's compiler crashes on these unless its subgroups have their default size.
  if (adapterInfo.isFallbackAdapter && subgroup !== 8) return undefined;
  return fragment && subgroup && subgroup === subgroupMinSize && subgroup <= 64 ? { fragment, subgroup } : undefined;
}

export function targetOf(device: GPUDevice): Target {
  const { vendor, architecture, description, isFallbackAdapter } = device.adapterInfo;
  const name = `${vendor} ${architecture} ${description}`;
  const software = isFallbackAdapter || /llvmpipe|software|\bwarp\b|basic render/i.test(name);
  return {
    adapterClass: /swiftshader/i.test(name) ? 'swiftshader' : software ? 'software' : 'hardware',
    subgroups: device.features.has('subgroups'),
    subgroupMatrix: subgroupMatrixOf(device),
  };
}
