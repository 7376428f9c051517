/** Turns a failing run or a proved race into a finding. */
@NullMarked
package dev.deadheat.diagnosis;

import org.jspecify.annotations.NullMarked;
