import {
  AttentionBlock,
  BertEncoder,
  BertLayer,
  drop,
  type LayerConfig,
  LayerNorm,
  Linear,
  TextEmbeddings,
  type Weights,
} from '@deixis/models';
import { add, embedding, matmul, mul, reshape, sum, type Tensor } from '@deixis/runtime';
import type { Batch } from './batch.js';
import type { Architecture } from './config.js';
import { EXCHANGE_FEATURES, MAX_TOKENS, OBJECT_FEATURES } from './encode.js';

/** The order of `Logits.objects`' last dimension. */
export const objectHeads = ['referent', 'candidate', 'fit'] as const;

export interface Logits {
  /** [B] each. SIMMC's ambiguity label is judged twice, by the encoder and by n-grams; the two are averaged. */
  ambiguous: Tensor;
  ambiguousByNgrams: Tensor;
  /** [B]: more objects fit than the message asks for. */
  unclear: Tensor;
  /** [B, N, heads] */
  objects: Tensor;
}

const LAYER_NORM_EPS = 1e-12;

function layerConfig(hiddenSize: number, heads: number, intermediateSize: number): LayerConfig {
  const dropout = { hiddenDropout: 0, attentionDropout: 0 };
  return { hiddenSize, heads, intermediateSize, activation: 'gelu', layerNormEps: LAYER_NORM_EPS, ...dropout };
}

/**
 * Reads a turn in one pass. A language stream encodes the user's message. An object stream has one token per object,
 * which attends to the message and then to the other objects. The dialogue's history enters as object features.
 */
export class ResolverNetwork {
  readonly embeddings: TextEmbeddings;
  private readonly encoder: BertEncoder;
  private readonly narrowing: Linear;
  private readonly textNorm: LayerNorm;
  private readonly textLayers: BertEncoder;
  private readonly ngrams: Tensor;
  private readonly ambiguity: Record<'message' | 'exchange' | 'logit', Linear>;
  private readonly inputs: Record<'features' | 'mixing' | 'description' | 'phrase' | 'message', Linear>;
  private readonly objectNorm: LayerNorm;
  private readonly objectLayers: { reading: AttentionBlock; comparing: BertLayer }[];
  private readonly objectHead: Linear;
  private readonly unclearHead: Linear;

  constructor(weights: Weights, architecture: Architecture, vocabSize: number) {
    const { encoder, width } = architecture;
    const { hiddenSize } = encoder;
    const wide = layerConfig(hiddenSize, encoder.heads, encoder.intermediateSize);
    const narrow = layerConfig(width, architecture.heads, 2 * width);
    const linear = (name: string, from: number, to: number): Linear => new Linear(weights.at(name), from, to);

    const tables = { vocabSize, maxPositions: MAX_TOKENS, typeVocabSize: 2 };
    this.embeddings = new TextEmbeddings(weights.at('embeddings'), { ...wide, ...tables });
    this.encoder = new BertEncoder(weights.at('encoder.layer'), wide, encoder.layers);
    this.narrowing = linear('text.narrowing', hiddenSize, width);
    this.textNorm = new LayerNorm(weights.at('text.norm'), width);
    this.textLayers = new BertEncoder(weights.at('text.layer'), narrow, architecture.textLayers);

    this.ngrams = weights.get('ngrams', [architecture.ngramBuckets, 1], 'zeros');
    this.ambiguity = {
      message: linear('ambiguity.message', width, width),
      exchange: linear('ambiguity.exchange', EXCHANGE_FEATURES, width),
      logit: linear('ambiguity.logit', width, 1),
    };

    this.inputs = {
      features: linear('objects.features', OBJECT_FEATURES, 2 * width),
      mixing: linear('objects.mixing', 2 * width, width),
      description: linear('objects.description', hiddenSize, width),
      phrase: linear('objects.phrase', width, width),
      message: linear('objects.message', width, width),
    };
    this.objectNorm = new LayerNorm(weights.at('objects.norm'), width);
    this.objectLayers = Array.from({ length: architecture.objectLayers }, (_, depth) => ({
      reading: new AttentionBlock(weights.at(`objects.layer.${depth}.reading`), narrow),
      comparing: new BertLayer(weights.at(`objects.layer.${depth}.comparing`), narrow),
    }));
    this.objectHead = linear('heads.objects', width, objectHeads.length);
    this.unclearHead = linear('heads.unclear', width, 1);
  }

  /** Call it inside a scope. */
  forward(batch: Batch, dropout = 0): Logits {
    const { tokenMask, objectMask } = batch;
    const { ambiguity, inputs } = this;
    const thinned = (x: Tensor): Tensor => drop(x, dropout, { training: true });
    const flat = (x: Tensor): Tensor => reshape(x, [-1]);

    const encoded = this.encoder.forward(this.embeddings.forward({ inputIds: batch.tokens }), { mask: tokenMask });
    const narrowed = this.textNorm.forward(this.narrowing.forward(thinned(encoded)));
    const text = this.textLayers.forward(narrowed, { mask: tokenMask }); // [B, T, W]
    const message = matmul(batch.messagePool, text); // [B, 1, W]

    // This head sees no object and one exchange: in excerpts of SIMMC, the history's length gives the label away.
    const exchange = ambiguity.exchange.forward(batch.exchange, { residual: message });
    const judged = ambiguity.message.forward(thinned(exchange), { activation: 'gelu' });
    const ngramLogits = reshape(embedding(batch.ngrams, this.ngrams), batch.ngrams.shape);

    const phrases = matmul(batch.phrasePool, inputs.phrase.forward(text)); // [B, N, W]
    const words = add(
      inputs.description.forward(batch.descriptions, { residual: phrases }),
      inputs.message.forward(message),
    );
    const facts = inputs.mixing.forward(inputs.features.forward(batch.features, { activation: 'gelu' }));
    let objects = this.objectNorm.forward(facts, thinned(words));
    for (const { reading, comparing } of this.objectLayers) {
      objects = comparing.forward(reading.forward(objects, { context: text, mask: tokenMask }), { mask: objectMask });
    }

    return {
      ambiguous: flat(ambiguity.logit.forward(judged)),
      ambiguousByNgrams: sum(mul(ngramLogits, batch.ngramMask), { dim: 1 }),
      unclear: flat(this.unclearHead.forward(matmul(batch.scenePool, objects))),
      objects: this.objectHead.forward(objects),
    };
  }
}
