/** The functions of operations.wgsl. */
export const ACTIVATIONS = ['relu', 'gelu', 'gelu-tanh', 'gelu-sigmoid', 'tanh', 'sigmoid', 'silu'] as const;

export type Activation = (typeof ACTIVATIONS)[number];
export type UnaryOperation = Activation | 'neg' | 'abs' | 'exp' | 'log' | 'sqrt' | 'sin';
export type BinaryOperation = 'add' | 'sub' | 'mul' | 'div' | 'maximum' | 'minimum' | 'equal' | 'bce';
export type ElementwiseOperation =
  'identity' | UnaryOperation | BinaryOperation | `${UnaryOperation | 'maximum' | 'div' | 'bce'}-backward`;

export function wgslName(operation: ElementwiseOperation): string {
  return operation.replaceAll('-', '_');
}
