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
import type { Values } from '../workloads/workload.js';

type Attributes = Record<string, number | number[]>;

/** onnxruntime's own fused operators. */
const CONTRIB = 'com.microsoft';

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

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

  input(name: string, { shape, data }: Values): string {
    this.inputs.push(valueInfo(name, shape, data instanceof Int32Array ? DataType.INT32 : DataType.FLOAT));
    return name;
  }

  weight({ shape, data }: Values): string {
    const name = `weight${this.initializers.length}`;
    this.externalData.push({ path: name, data: bytesOf(data) });
    this.initializers.push({
      name,
      dims: shape.map(BigInt),
      dataType: DataType.FLOAT,
      dataLocation: DataLocation.EXTERNAL,
      externalData: [{ key: 'location', value: name }],
    });
    return name;
  }

  /** Stored in the model itself, where shape inference can read it. */
  constant(data: Float32Array | BigInt64Array, shape: number[]): string {
    const name = `constant${this.initializers.length}`;
    const dataType = data instanceof Float32Array ? DataType.FLOAT : DataType.INT64;
    this.initializers.push({ name, dims: shape.map(BigInt), dataType, rawData: bytesOf(data).slice() });
    return name;
  }

  ints(...values: number[]): string {
    return this.constant(BigInt64Array.from(values, BigInt), [values.length]);
  }

  node(operator: string, input: string[], attributes: Attributes = {}): string {
    return this.nodeWithOutputs(1, operator, input, attributes)[0];
  }

  /** An operator written as `contrib.Name` is one of onnxruntime's own. Whole attributes are ints, others floats. */
  nodeWithOutputs(outputs: number, operator: string, input: string[], attributes: Attributes): string[] {
    const name = `node${this.nodes.length}`;
    const output = Array.from({ length: outputs }, (_, i) => `${name}_${i}`);
    const opType = operator.replace('contrib.', '');
    const attribute = Object.entries(attributes).map(([key, value]) => {
      if (Array.isArray(value)) return { name: key, type: AttributeType.INTS, ints: value.map(BigInt) };
      return Number.isInteger(value)
        ? { name: key, type: AttributeType.INT, i: BigInt(value) }
        : { name: key, type: AttributeType.FLOAT, f: value };
    });
    this.nodes.push({ name, opType, domain: opType === operator ? '' : CONTRIB, input, output, attribute });
    return output;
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
