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
import { add, matmul, reshape, type Tensor } from '@deixis/runtime';
import type { Batch } from './batch.js';
import type { Architecture } from './config.js';
import { MAX_TOKENS, OBJECT_FEATURES } from './encode.js';

/** The order of `Logits.objects`' last dimension. */
export const objectHeads = ['referent', 'candidate', 'fit'] as const;

export interface Logits {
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
    const { inputs } = this;
    const thinned = (x: Tensor): Tensor => drop(x, dropout, { training: true });

    const encoded = this.encoder.forward(this.embeddings.forward({ inputIds: batch.tokens }), { mask: tokenMask });
    const narrowed = this.textNorm.forward(this.narrowing.forward(thinned(encoded)));
    const text = this.textLayers.forward(narrowed, { mask: tokenMask }); // [B, T, W]
    const message = matmul(batch.messagePool, text); // [B, 1, W]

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
      unclear: reshape(this.unclearHead.forward(matmul(batch.scenePool, objects)), [-1]),
      objects: this.objectHead.forward(objects),
    };
  }
}
