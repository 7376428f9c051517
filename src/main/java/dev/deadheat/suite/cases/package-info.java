/** The test frameworks whose programs are hunted case by case. */
@NullMarked
package dev.deadheat.suite.cases;

import org.jspecify.annotations.NullMarked;
