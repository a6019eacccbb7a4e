import * as v from 'valibot';
import { type Folder, readJson } from '../folder.js';

const prefab = v.object({
  type: v.string(),
  color: v.string(),
  pattern: v.optional(v.string()),
  assetType: v.optional(v.string()),
  materials: v.optional(v.string()),
});

/** As a shop would list it: "folded grey and white sweater with vertical stripes". */
function describe({ type, color, pattern, assetType, materials }: v.InferOutput<typeof prefab>): string {
  const kind = type.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').replace(', ', ' ');
  const name = [assetType?.endsWith('_folded') && 'folded', color.replaceAll(', ', ' and '), kind];
  const details = [
    pattern && !/^(plain|twin colors)$/.test(pattern) && `with ${pattern.replace('light ', '')}`,
    materials && `in ${materials}`,
  ];
  return [...name, ...details].filter(Boolean).join(' ').toLowerCase();
}

/** Each prefab's gold attributes, in the files' order: fashion, then furniture. */
export async function readPrefabs(data: Folder): Promise<Map<string, v.InferOutput<typeof prefab>>> {
  const files = await Promise.all(
    ['fashion', 'furniture'].map((domain) =>
      readJson(data, `${domain}_prefab_metadata_all.json`, v.record(v.string(), prefab)),
    ),
  );
  return new Map(files.flatMap((file) => Object.entries(file)));
}

/** Each prefab's description, from its gold attributes. */
export async function readCatalogue(data: Folder): Promise<Map<string, string>> {
  return new Map([...(await readPrefabs(data))].map(([path, entry]) => [path, describe(entry)]));
}
