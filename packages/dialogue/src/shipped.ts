import { fileOf, type ModelFiles, memoryFiles, openModel } from '@deixis/models';
import { detectorFiles, resolverFiles, type ShippedFiles } from '#dialogue/shipped';

function shipped(name: string, files: ShippedFiles): ModelFiles {
  return {
    name,
    async open(path, options) {
      if (!Object.hasOwn(files, path)) return undefined;
      const found = await files[path]();
      if (found instanceof Uint8Array) return memoryFiles({ [path]: found }).open(path);
      if (found.protocol === 'file:') return (await openModel(new URL('.', found))).open(path, options);
      const response = await fetch(found, { signal: options?.signal });
      if (response.ok) return fileOf(response);
      const advice = 'Serve the package\'s folder of that model, and pass its URL as "model"';
      throw new Error(`Cannot fetch ${name}: ${found} gave status ${response.status}. ${advice}.`);
    },
  };
}

/** The resolver that comes with Deixis. Its weights are under CC BY-NC-SA 4.0. */
export const shippedModel: ModelFiles = /* @__PURE__ */ shipped('the shipped resolver', resolverFiles);

/** The detector that comes with Deixis, under the same licence. */
export const shippedDetector: ModelFiles = /* @__PURE__ */ shipped('the shipped detector', detectorFiles);
