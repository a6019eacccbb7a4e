import { Call, textOf } from './pickle.js';
import { type View, viewReader } from './views.js';

export interface StateOptions {
  select?(name: string): boolean;
  /** The key under which a training checkpoint keeps the weights that are wanted. */
  section?: string;
}

/** Where trainers keep the weights, best first. */
const SECTIONS = ['model_ema', 'model', 'state_dict', 'model_state_dict'];
/** What DataParallel and torch.compile put before every name. */
const WRAPPER = /^(module\.|_orig_mod\.)+/;

function entriesOf(value: unknown): Map<string, unknown> {
  let pairs: unknown[] = value instanceof Map ? [...value] : [];
  if (value instanceof Call) {
    // Python 2 passes an OrderedDict's items as an argument.
    const [items] = value.args;
    pairs = value.name === 'collections.OrderedDict' && Array.isArray(items) ? items : [...value.entries];
  }
  return new Map(pairs.filter(Array.isArray).map(([key, item]) => [textOf(key), item]));
}

const hasTensors = (value: unknown): boolean => [...entriesOf(value).values()].some(viewReader);

function findWeights(root: unknown, section: string | undefined): unknown {
  const entries = entriesOf(root);
  const tried = section === undefined ? [...SECTIONS.map((key) => entries.get(key)), root] : [entries.get(section)];
  const found = tried.find(hasTensors);
  if (found) return found;
  if ([root, ...tried].some((value) => value instanceof Call && entriesOf(value.state).has('_modules'))) {
    throw new Error('The checkpoint holds a whole Python model; save its state_dict() instead');
  }
  const keys = [...entries.keys()].slice(0, 20).map((key) => JSON.stringify(key.slice(0, 50)));
  const where = section === undefined ? `at its top or under ${SECTIONS.join(', ')}` : `under "${section}"`;
  throw new Error(
    `The checkpoint has no weights ${where}${keys.length > 0 ? `. Its keys are ${keys.join(', ')}` : ''}`,
  );
}

/** The wanted tensors of an unpickled checkpoint. */
export function stateDict(root: unknown, { select, section }: StateOptions): View[] {
  const tensors = [...entriesOf(findWeights(root, section))].flatMap(([name, value]) => {
    const read = viewReader(value);
    return read ? [{ name, read }] : [];
  });
  const wrapped = tensors.every(({ name }) => WRAPPER.test(name));
  const named = new Map(tensors.map(({ name, read }) => [wrapped ? name.replace(WRAPPER, '') : name, read]));
  return [...named].filter(([name]) => select?.(name) ?? true).map(([name, read]) => read(name));
}
