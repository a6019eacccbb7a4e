// The library's stages, in this process.
import { loadResolver } from '@deixis/dialogue';
import { IMAGENET, loadImage, loadModel, loadTokenizer, pipeline, preprocess } from '@deixis/models';
import { createRuntime, type Runtime } from '@deixis/runtime';
import { conversation, photo, sentences } from './inputs.js';
import { medianMs, type Row } from './measure.js';

const MINILM = 'sentence-transformers/all-MiniLM-L6-v2';

/** Sets a stage up, and gives what is timed. */
type Stage = (runtime: Runtime) => Promise<() => unknown>;

const resolving =
  (objects: number, messages: number): Stage =>
  async (runtime) => {
    const [resolver, talk] = [await loadResolver({ runtime }), conversation(objects, messages)];
    return () => resolver.resolve(talk);
  };

const loading =
  (source: string): Stage =>
  async (runtime) =>
  async () => {
    const model = await loadModel(runtime, source);
    return () => model.dispose();
  };

const tokenizing =
  (source: string): Stage =>
  async () => {
    const [tokenizer, texts] = [await loadTokenizer(source), sentences(10_000)];
    return () => texts.map((text) => tokenizer.encode(text));
  };

const preparing =
  (width: number, height: number): Stage =>
  async (runtime) => {
    const file = await photo(width, height);
    return async () => {
      const picture = await loadImage(runtime, file);
      const { pixelValues } = preprocess(picture, { ...IMAGENET, resize: { shortestEdge: 800, longestEdge: 1333 } });
      await runtime.sync([pixelValues]);
      for (const each of [picture, pixelValues]) each.dispose();
    };
  };

const STAGES: Record<string, Stage> = {
  loadResolver: async (runtime) => () => loadResolver({ runtime }),
  'resolve, 20 objects and 5 messages': resolving(20, 5),
  'resolve, 200 objects and 51 messages': resolving(200, 51),
  'resolve, 2,000 objects and 501 messages': resolving(2000, 501),
  'loadModel, BERT-base': loading('google-bert/bert-base-uncased'),
  'loadModel, DETR': loading('facebook/detr-resnet-50'),
  'loadTokenizer, WordPiece': async () => () => loadTokenizer(MINILM),
  'loadTokenizer, GPT-2': async () => () => loadTokenizer('openai-community/gpt2'),
  'encode 10,000 texts, WordPiece': tokenizing(MINILM),
  'encode 10,000 texts, GPT-2': tokenizing('openai-community/gpt2'),
  'decode and resize, 640×480': preparing(640, 480),
  'decode and resize, 12 megapixels': preparing(4000, 3000),
  async 'embed, 1 text'(runtime) {
    const embed = await pipeline('feature-extraction', MINILM, { runtime });
    return () => embed(sentences(1));
  },
};

export const libraryRows: Row[] = Object.entries(STAGES).map(([name, stage]) => ({
  name: `library ${name}`,
  async measure() {
    const runtime = await createRuntime();
    try {
      const run = await stage(runtime);
      const start = performance.now();
      const cleanUp = await run();
      const first = performance.now() - start;
      if (typeof cleanUp === 'function') cleanUp();
      return `first ${first.toFixed(0)} ms, then ${await medianMs(run)}`;
    } finally {
      runtime.destroy();
    }
  },
}));
