/** Turns Linux kernel images and modules into ordinary ELF files, and finds what a module needs. */
@NullMarked
package dev.deadheat.binary.kernel;

import org.jspecify.annotations.NullMarked;
