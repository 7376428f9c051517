package dev.deadheat.binary.anchors;

import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.x86.Operation;
import dev.deadheat.binary.x86.Operations;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Site;
import java.util.List;
import java.util.regex.Pattern;

/** An operation with what the source calls it. {@code function} is where its function starts. */
record SourceStep(
    long function,
    Site site,
    Operation operation,
    List<Frame> frames,
    Anchor.Kind kind,
    String subject) {
  private static final Pattern DECORATION = Pattern.compile("^__(tsan_|asan_|interceptor_)(?=\\w)");
  private static final Pattern FORTIFIED = Pattern.compile("^__(\\w+)_chk$");
  private static final Pattern DELETE = Pattern.compile("^(_Zd[la]Pv).*");
  private static final Pattern STATIC_SUFFIX = Pattern.compile("\\..*");

  /** Flags and compilers give one function or variable several names. */
  private static String subjectOf(Operation operation, Operations code) {
    String name =
        operation.effect() == Operation.Kind.CALL
            ? operation.callee()
            : code.globalOf(operation).orElse("");
    name = FORTIFIED.matcher(DECORATION.matcher(name).replaceFirst("")).replaceFirst("$1");
    return STATIC_SUFFIX.matcher(DELETE.matcher(name).replaceFirst("$1")).replaceFirst("");
  }

  static SourceStep of(
      String module, long function, Operation operation, Operations code, Symbolizer symbolizer) {
    Site site = new Site(module, operation.offset());
    Anchor.Kind kind = Anchor.Kind.valueOf(operation.effect().name());
    return new SourceStep(
        function, site, operation, symbolizer.frames(site), kind, subjectOf(operation, code));
  }

  boolean isLike(SourceStep other) {
    return kind == other.kind && subject.equals(other.subject) && frames.equals(other.frames);
  }
}
