// A page in a new browser fetches a library and a model from loopback, and runs 16 tokens.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { BertModel, randomArrays } from '@deixis/models';
import { createRuntime, writeSafetensors } from '@deixis/runtime';
import { ModelProtoSchema, TensorProto_DataLocation } from 'onnx-buf';
import type { Page } from 'puppeteer-core';
import { type Site, serveSite } from '../../apps/headless/src/hosts/site-server.js';
import { toOnnx } from '../../packages/bench/src/peers/onnx-ops.js';
import { type BertSizes, bertWorkload } from '../../packages/bench/src/workloads/bert.js';
import { launchBrowser } from '../../tests/support/browser.js';
import { root } from '../workspaces.js';
import { medianMs, peakBytes, type Row } from './measure.js';

const sizes = (hidden: number, layers: number): BertSizes => ({
  vocab_size: 30_522,
  hidden_size: hidden,
  num_attention_heads: 12,
  intermediate_size: 4 * hidden,
  num_hidden_layers: layers,
});
const MODELS = { minilm: sizes(384, 6), 'bert-base': sizes(768, 12) };
const BROWSER_SETTLES_MS = 2000;
const IDS = 'Int32Array.from({ length: 16 }, (_, i) => 1000 + i)';

/** Its files, and its page's script in two parts. */
interface Contender {
  site: Site;
  load: string;
  run: string;
}

function folderSite(folder: string): Site {
  return new Map(readdirSync(folder).map((name) => [name, () => readFileSync(join(folder, name))]));
}

async function deixis(config: BertSizes): Promise<Contender> {
  const arrays = [...randomArrays((weights) => new BertModel(weights, config, { pooler: false }), { seed: 1 })];
  const runtime = await createRuntime();
  const file = await writeSafetensors(
    new Map(arrays.map(([name, { data, shape }]) => [name, runtime.parameter(data, shape)])),
  );
  runtime.destroy();
  return {
    site: folderSite(join(root, 'dist/browser'))
      .set('model/config.json', () => Buffer.from(JSON.stringify({ ...config, model_type: 'bert' })))
      .set('model/model.safetensors', () => file),
    load: `const [{ createRuntime }, { loadModel }] = await Promise.all([import('/runtime.js'), import('/models.js')]);
      self.rt = await createRuntime();
      self.model = await loadModel(rt, '/model');`,
    run: `await model.forward({ inputIds: rt.tensor(${IDS}, [1, 16]) }).lastHiddenState.read();`,
  };
}

async function onnxRuntime(config: BertSizes): Promise<Contender> {
  const program = bertWorkload(config, 1, 16).program?.();
  if (!program) throw new Error('The workload has no program for the peers.');
  const { graph, output } = toOnnx(program, { flash: false });
  // One file that holds its weights, as exporters write it.
  const model = fromBinary(ModelProtoSchema, graph.serialize(output.name, output.shape));
  for (const tensor of model.graph?.initializer ?? []) {
    const rawData = graph.externalData.find(({ path }) => path === tensor.name)?.data;
    if (rawData) Object.assign(tensor, { rawData, externalData: [], dataLocation: TensorProto_DataLocation.DEFAULT });
  }
  const file = toBinary(ModelProtoSchema, model);
  return {
    site: folderSite(join(root, 'node_modules/onnxruntime-web/dist')).set('model.onnx', () => file),
    load: `self.ort = await import('/ort.webgpu.min.mjs');
      self.session = await ort.InferenceSession.create('/model.onnx', { executionProviders: ['webgpu'] });`,
    run: `await session.run({ inputIds: new ort.Tensor('int32', ${IDS}, [1, 16]) });`,
  };
}

async function measure({ site, load, run }: Contender): Promise<string> {
  const url = await serveSite(
    site.set('index.html', () => Buffer.from('<!doctype html>')),
    0,
  );
  async function inNewBrowser(work: (page: Page) => Promise<unknown>): Promise<() => Promise<void>> {
    const browser = await launchBrowser();
    const [page] = await browser.pages();
    await page.goto(url);
    await work(page);
    return () => browser.close();
  }
  const evaluate = (page: Page, script: string): Promise<unknown> => page.evaluate(`(async () => { ${script} })()`);

  const time = await medianMs(() => inNewBrowser((page) => evaluate(page, load + run)));
  let bytes = 0;
  const close = await inNewBrowser(async (page) => {
    await evaluate(page, 'await (await navigator.gpu.requestAdapter()).requestDevice()');
    await setTimeout(BROWSER_SETTLES_MS);
    bytes = await peakBytes(() => evaluate(page, load));
  });
  await close();
  const weights = (site.get('model.onnx') ?? site.get('model/model.safetensors'))?.().length ?? Number.NaN;
  return `${time}; loading takes ${(bytes / weights).toFixed(2)}× its ${(weights / 1e6).toFixed(0)} MB`;
}

export const firstResultRows: Row[] = Object.entries(MODELS).flatMap(([model, config]) =>
  Object.entries({ deixis, 'onnxruntime-web': onnxRuntime }).map(([name, prepare]) => ({
    name: `page ${model}, ${name}`,
    measure: async () => measure(await prepare(config)),
  })),
);
