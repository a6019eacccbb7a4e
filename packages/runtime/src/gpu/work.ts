import type { Kernel, Launch } from '@deixis/kernels';
import type { CachedProgram } from './programs.js';

/** A call of a kernel. */
export interface KernelCall {
  kernel: Kernel<unknown>;
  problem: unknown;
  variant: string;
}

/** One of that call's dispatches, apart from the memory that it runs on. */
export interface Work {
  call: KernelCall;
  launch: Launch;
  cached: CachedProgram;
}

/** Gives each dispatch a pass of its own, to time it. */
export interface PassTimer {
  beginPass(encoder: GPUCommandEncoder, work: Work): GPUComputePassEncoder;
}
