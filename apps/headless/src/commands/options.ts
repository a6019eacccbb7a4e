import { InvalidArgumentError } from 'commander';
import type { Grant, HostName } from '../hosts/host.js';
import { shippedDetectorFolder, shippedResolverFolder } from '../package-files.js';

/** The options that every command takes. */
export interface CommonOptions {
  host: HostName;
  json?: boolean;
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function onlyOnce(text: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('The option can be given only once.');
  return text;
}

export function decimal(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text)) throw new InvalidArgumentError('It must be a number that is not negative.');
  return Number(text);
}

/** The resolver that `--model` names, or else the shipped one. */
export function resolverGrant(model = 'shipped'): Grant {
  return { location: model === 'shipped' ? shippedResolverFolder() : model };
}

export function detectorGrant(model = 'shipped'): Grant {
  return { location: model === 'shipped' ? shippedDetectorFolder() : model };
}
