package dev.deadheat.model.finding;

import java.util.List;

/**
 * Of a finding that sequential consistency does not allow.
 *
 * @param orders the fix; empty if there was no time to find one
 * @param showsOnX86 whether a run by x86's rules showed it too; false without a fix
 */
public record WeakCause(List<WeakOrder> orders, boolean showsOnX86) {}
