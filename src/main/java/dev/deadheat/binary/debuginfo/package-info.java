/** Variables and their types, from DWARF as binutils' {@code readelf} shows it. */
@NullMarked
package dev.deadheat.binary.debuginfo;

import org.jspecify.annotations.NullMarked;
