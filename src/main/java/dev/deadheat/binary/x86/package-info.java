/** What machine code does, and how values flow through it. */
@NullMarked
package dev.deadheat.binary.x86;

import org.jspecify.annotations.NullMarked;
