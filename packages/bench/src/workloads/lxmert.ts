import { type LxmertInputs, LxmertModel, type Weights } from '@deixis/models';
import { cat, replay } from '@deixis/runtime';
import { floats, inPeerLayout, integers, prepared, randomWeights, upload, uploadWeights } from './arrays.js';
import type { EncoderSizes } from './bert.js';
import { attentionFlops, Layers, layerFlops } from './layers.js';
import type { Ops, Values, Workload } from './workload.js';

export type LxmertSizes = EncoderSizes & Record<'l_layers' | 'r_layers' | 'x_layers' | 'visual_feat_dim', number>;

function lxmert<T>(ops: Ops<T>, tensors: Record<string, T>, config: LxmertSizes, length: number): T {
  const layers = new Layers(ops, tensors, config.num_attention_heads);
  const embed = (x: T, name: string): T =>
    layers.norm(layers.dense(x, `encoder.visn_fc.${name}_fc`), `encoder.visn_fc.${name}_layer_norm`);
  const regions = ops.scale(ops.add(embed(tensors.visualFeats, 'visn'), embed(tensors.visualPos, 'box')), 0.5);
  let language = layers.encoder(layers.embeddings(tensors.inputIds, length), 'encoder.layer', config.l_layers);
  let vision = layers.encoder(regions, 'encoder.r_layers', config.r_layers);
  for (let i = 0; i < config.x_layers; i++) {
    const layer = `encoder.x_layers.${i}`;
    const cross = (x: T, other: T, stream: string): T => {
      const crossed = layers.attention(x, `${layer}.visual_attention`, other, 'att');
      const own = `${layer}.${stream}`;
      return layers.feedForward(layers.attention(crossed, `${own}_self_att`), `${own}_inter`, `${own}_output`);
    };
    [language, vision] = [cross(language, vision, 'lang'), cross(vision, language, 'visn')];
  }
  return ops.concat([language, vision], 1);
}

/** From token ids and regions to both streams' last hidden states, joined. */
export function lxmertWorkload(config: LxmertSizes, length: number, regions: number): Workload {
  const { hidden_size: hidden, intermediate_size: intermediate } = config;
  const build = (weights: Weights): LxmertModel => new LxmertModel(weights, config);
  const weights = (): Record<string, Values> =>
    Object.fromEntries(Object.entries(randomWeights(build)).filter(([name]) => !name.startsWith('pooler')));
  const inputs = {
    inputIds: integers(1, [1, length], config.vocab_size),
    visualFeats: floats(2, [1, regions, config.visual_feat_dim]),
    visualPos: floats(3, [1, regions, 4]),
  };
  return {
    flops:
      2 * regions * config.visual_feat_dim * hidden +
      (config.l_layers + config.x_layers) * layerFlops(hidden, intermediate, length) +
      (config.r_layers + config.x_layers) * layerFlops(hidden, intermediate, regions) +
      2 * config.x_layers * attentionFlops(hidden, length, regions),
    deixis(rt) {
      const model = build(uploadWeights(rt, weights()));
      const { inputIds, visualFeats, visualPos } = upload(rt, inputs);
      const forward = replay(rt, (tensors: LxmertInputs) => {
        const { languageOutput, visionOutput } = model.forward(tensors);
        return cat([languageOutput, visionOutput], { dim: 1 });
      });
      return prepared(rt, () => forward({ inputIds, visualFeats, visualPos }), [
        forward,
        model,
        inputIds,
        visualFeats,
        visualPos,
      ]);
    },
    program: () => ({
      weights: inPeerLayout(weights()),
      inputs,
      forward: (ops, tensors) => lxmert(ops, tensors, config, length),
    }),
  };
}
