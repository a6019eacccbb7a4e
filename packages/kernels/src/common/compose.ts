/** For kernels that are made of other kernels' plans. */
import type { Plan } from '../core/plan.js';

/** The same plan on other operands. */
export function renamed({ launches, scratch }: Plan, operands: Record<string, string>): Plan {
  return {
    scratch,
    launches: launches.map((launch) => ({
      ...launch,
      bindings: launch.bindings.map((each) => ({ ...each, operand: operands[each.operand] ?? each.operand })),
    })),
  };
}

/** One plan after another. Scratch buffers of one name are one buffer. */
export function joinPlans(plans: Plan[]): Plan {
  const scratch: Record<string, number> = {};
  for (const [name, bytes] of plans.flatMap((plan) => Object.entries(plan.scratch ?? {}))) {
    scratch[name] = Math.max(scratch[name] ?? 0, bytes);
  }
  return { launches: plans.flatMap(({ launches }) => launches), scratch };
}
