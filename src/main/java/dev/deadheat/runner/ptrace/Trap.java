package dev.deadheat.runner.ptrace;

import dev.deadheat.binary.x86.Operation;
import dev.deadheat.model.plan.Site;

/**
 * An instruction of the running program at which a thread comes to a site.
 *
 * @param site as the schedule names it
 * @param base of its module
 * @param returnAddress that the thread must have, if this is a tail call that stands for the site
 * @param end where the step is over; 0 if one instruction, or the return of a tail call, ends it
 */
record Trap(Site site, Operation operation, long base, long returnAddress, long end) {
  long address() {
    return base + operation.instruction().getIP();
  }
}
