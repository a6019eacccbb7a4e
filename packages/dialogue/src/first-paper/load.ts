import { type ModelSource, readJson } from '@deixis/models';
import type { Runtime } from '@deixis/runtime';
import { type Folder, validate } from '../folder.js';
import { makeBlueprint } from '../pretrained/blueprint.js';
import { loadResolver, openSource } from '../resolver/files.js';
import { resolverSystem } from '../simmc/evaluate.js';
import type { System } from '../simmc/system.js';
import { loadCoreference } from './coreference.js';
import type { CoreferenceRecipe } from './coreference-recipes.js';
import { loadDisambiguation } from './disambiguation.js';
import type { DisambiguationRecipe } from './disambiguation-recipes.js';
import { speakerTokens } from './disambiguator.js';
import { loadGenerative } from './generative.js';
import { GLOBAL_TOKENS } from './objects.js';
import { storedSchema } from './stored.js';

export interface SystemSource {
  runtime: Runtime;
  /** A folder that training wrote, or a checkpoint of the authors'. */
  model: ModelSource | Folder;
  /** A checkpoint of the authors' holds weights alone, and needs the recipe that it was trained by. */
  recipe?: DisambiguationRecipe | CoreferenceRecipe;
  /** Where to find that recipe's encoder, for its config and tokenizer. */
  encoder?: ModelSource | Folder;
}

const loaders = { disambiguation: loadDisambiguation, coreference: loadCoreference, generative: loadGenerative };

/** Opens one of the first paper's systems, or a resolver, for `evaluate`. */
export async function loadSystem({ runtime, model, recipe, encoder }: SystemSource): Promise<System> {
  const weights = await openSource(model);
  if (recipe) {
    const blueprint = await makeBlueprint(recipe, {
      encoder,
      tokens: 'inputs' in recipe ? GLOBAL_TOKENS : speakerTokens(recipe),
    });
    return ('inputs' in recipe ? loadCoreference : loadDisambiguation)({
      runtime,
      blueprint,
      weights,
      settings: recipe,
    });
  }
  const config = await readJson<{ deixis?: unknown }>(weights, 'config.json');
  if (!config)
    throw new Error(`${weights.name} has no config.json. For a checkpoint of the paper's authors, name its recipe.`);
  if (!config.deixis) return resolverSystem(await loadResolver({ runtime, model }));
  const { system, settings } = validate(storedSchema, config.deixis, `config.json of ${weights.name}: deixis`);
  const blueprint = await makeBlueprint({ encoder: null, layers: null, config: {} }, { encoder: weights });
  return loaders[system]({ runtime, blueprint, weights, settings });
}
