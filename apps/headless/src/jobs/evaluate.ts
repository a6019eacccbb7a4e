import { type Evaluation, type EvaluationOptions, evaluate, loadResolver } from '@deixis/dialogue';
import type { Host } from '../hosts/host.js';

export type EvaluateInput = Pick<EvaluationOptions, 'task' | 'split' | 'descriptions' | 'limit'>;

export default async function evaluateModel(host: Host, input: EvaluateInput): Promise<Evaluation> {
  const resolver = await loadResolver({ runtime: await host.runtime(), model: host.folder('model') });
  return evaluate({
    ...input,
    resolver,
    data: host.folder('data'),
    onProgress: (progress) => host.progress({ label: 'Resolving', ...progress }),
  });
}
