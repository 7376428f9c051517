package dev.deadheat.runner.kernel;

import dev.deadheat.runner.kernel.KernelReport.Kind;
import dev.deadheat.runner.kernel.KernelReport.StackEntry;
import dev.deadheat.runner.kernel.ReportHeader.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the kernel's reports of failures in the text of its console. */
public final class ConsoleLog {
  /** A log level, a time, and a task or CPU; each is optional. */
  private static final Pattern PREFIX =
      Pattern.compile("^(<\\d+>)?((\\[ *\\d+\\.\\d+]|\\[ *[TC]\\d+])+ ?)?");

  private static final Pattern FRAME =
      Pattern.compile(
          "(RIP: 0010:| +)([\\w.]+)\\+0x(\\p{XDigit}{1,8})/0x(\\p{XDigit}{1,8})(?:"
              + " \\[(\\w+)[^]]*])? *");

  /** Before Linux 4.10 a frame begins with its address. */
  private static final Pattern ADDRESS = Pattern.compile("(<[A-Z]+> +)?(\\[<\\p{XDigit}{16}>] +)+");

  private static final Pattern END_OF_STACK =
      Pattern.compile(
          " *</TASK>|Code: .*|---\\[ end .*|(Allocated|Freed) by .*|The buggy address .*|");

  private static final Pattern REPORTING_CODE =
      Pattern.compile(
          "_*(dump_stack\\w*|v?panic|print_report|print_address_description|k?asan_\\w+|kfence_\\w+"
              + "|warn_slowpath_\\w+|__warn|print_trailer|object_err|slab_err|check_(bytes_and_report|object|slab)|\\w*ubsan_\\w+)(\\..*)?");

  /** The kernel prints no longer line. */
  private static final int LONGEST_LINE = 1024;

  private static final int MOST_LINES = 200;

  private final ReportHeader header;
  private final List<String> lines = new ArrayList<>();
  private final List<StackEntry> frames = new ArrayList<>();
  private boolean isInStack;
  private boolean hasStack;

  private ConsoleLog(ReportHeader header) {
    this.header = header;
  }

  /** In the order printed. A panic that follows a report is its end, and not another. */
  public static List<KernelReport> parse(String console) {
    List<ConsoleLog> reports = new ArrayList<>();
    for (String printed : console.lines().toList()) {
      String line = withoutPrefix(printed);
      Optional<ReportHeader> header = ReportHeader.of(line);
      if (header.isPresent()
          && (reports.isEmpty() || !reports.getLast().goesOnWith(header.get()))) {
        reports.add(new ConsoleLog(header.get()));
      }
      if (!reports.isEmpty()) {
        reports.getLast().add(line);
      }
    }
    return reports.stream().map(ConsoleLog::report).toList();
  }

  static String withoutPrefix(String printed) {
    return PREFIX
        .matcher(printed.substring(0, Math.min(printed.length(), LONGEST_LINE)))
        .replaceFirst("");
  }

  private boolean goesOnWith(ReportHeader next) {
    if (next.kind() == Kind.PANIC) {
      // A stall may be harmless, so it must not hide a panic for another reason.
      return header.kind() != Kind.STALL || next.headline().matches("(?i).*(stall|lockup).*");
    }
    return next.place() == Place.FIRST_OR_SECOND
        && header.place() != Place.ALONE
        && frames.isEmpty()
        && !isInStack;
  }

  private void add(String line) {
    if (lines.size() < MOST_LINES) {
      lines.add(line);
    }
    if (hasStack) {
      return;
    }
    Matcher frame = FRAME.matcher(ADDRESS.matcher(line).replaceFirst(""));
    // KFENCE prints its stack with no title.
    if (line.equals("Call Trace:") || line.matches(".* kfence-#\\d+.*:")) {
      isInStack = true;
    } else if (isInStack && END_OF_STACK.matcher(line).matches()) {
      hasStack = true;
    } else if (frame.matches()) {
      boolean isReturnAddress = frame.group(1).isBlank();
      if (isInStack || (!isReturnAddress && frames.isEmpty())) {
        frames.add(
            new StackEntry(
                frame.group(2),
                Long.parseLong(frame.group(3), 16),
                Long.parseLong(frame.group(4), 16),
                frame.group(5),
                isReturnAddress));
      }
    }
  }

  private KernelReport report() {
    return new KernelReport(
        header.kind(),
        header.headline(),
        frames.stream()
            .dropWhile(frame -> REPORTING_CODE.matcher(frame.symbol()).matches())
            .toList(),
        String.join("\n", lines));
  }
}
