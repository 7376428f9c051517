/** What a person reads. */
@NullMarked
package dev.deadheat.report;

import org.jspecify.annotations.NullMarked;
