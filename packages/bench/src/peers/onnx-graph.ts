import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  AttributeProto_AttributeType as AttributeType,
  TensorProto_DataLocation as DataLocation,
  TensorProto_DataType as DataType,
  ModelProtoSchema,
  type NodeProtoSchema,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from 'onnx-buf';

/** onnxruntime's own fused operators. */
const CONTRIB = 'com.microsoft';

function valueInfo(
  name: string,
  shape: readonly number[],
  elemType: DataType,
): MessageInitShape<typeof ValueInfoProtoSchema> {
  const dim = shape.map((size) => ({ value: { case: 'dimValue' as const, value: BigInt(size) } }));
  return { name, type: { value: { case: 'tensorType', value: { elemType, shape: { dim } } } } };
}

/** Builds an ONNX model in memory, so that onnxruntime-web gets the very weights that Deixis does. */
export class OnnxGraph {
  readonly externalData: { path: string; data: Uint8Array }[] = [];
  private readonly nodes: MessageInitShape<typeof NodeProtoSchema>[] = [];
  private readonly initializers: MessageInitShape<typeof TensorProtoSchema>[] = [];
  private readonly inputs: MessageInitShape<typeof ValueInfoProtoSchema>[] = [];

  input(name: string, shape: readonly number[], type: 'float32' | 'int32'): string {
    this.inputs.push(valueInfo(name, shape, type === 'int32' ? DataType.INT32 : DataType.FLOAT));
    return name;
  }

  weight(values: Float32Array, shape: readonly number[]): string {
    const name = `weight${this.initializers.length}`;
    this.externalData.push({ path: name, data: new Uint8Array(values.buffer, values.byteOffset, values.byteLength) });
    this.initializers.push({
      name,
      dims: shape.map(BigInt),
      dataType: DataType.FLOAT,
      dataLocation: DataLocation.EXTERNAL,
      externalData: [{ key: 'location', value: name }],
    });
    return name;
  }

  /** An operator written as `contrib.Name` is one of onnxruntime's own. Whole attributes are ints, others floats. */
  node(operator: string, input: string[], attributes: Record<string, number> = {}): string {
    const name = `node${this.nodes.length}`;
    const opType = operator.replace('contrib.', '');
    const attribute = Object.entries(attributes).map(([key, value]) =>
      Number.isInteger(value)
        ? { name: key, type: AttributeType.INT, i: BigInt(value) }
        : { name: key, type: AttributeType.FLOAT, f: value },
    );
    this.nodes.push({ name, opType, domain: opType === operator ? '' : CONTRIB, input, output: [name], attribute });
    return name;
  }

  serialize(output: string, shape: readonly number[]): Uint8Array {
    const { nodes: node, initializers: initializer, inputs: input } = this;
    const graph = { name: 'workload', node, initializer, input, output: [valueInfo(output, shape, DataType.FLOAT)] };
    const opsetImport = [
      { domain: '', version: 17n },
      { domain: CONTRIB, version: 1n },
    ];
    return toBinary(ModelProtoSchema, create(ModelProtoSchema, { irVersion: 8n, opsetImport, graph }));
  }
}
