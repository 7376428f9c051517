package dev.deadheat.runner.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The first report in a log of some other machine: a console, or what syzbot makes of one. Only the
 * names of its functions are read, since it may be of another build.
 *
 * @param stacks the top of each stack, from the inside out. The failing one is first; a report of
 *     KASAN adds those of the allocation and the free, and one of KCSAN the other access's
 * @param modules those that its frames lie in
 * @param isRace whether it tells of a data race, and of no failure
 */
public record OopsLog(
    String title, List<List<String>> stacks, Set<String> modules, boolean isRace) {
  private static final long MOST_BYTES = 256L << 20;
  private static final int MOST_LINES_A_REPORT = 400;
  private static final int TOP_OF_A_STACK = 4;

  /** What syslog and the journal put before the kernel's own prefix. */
  private static final Pattern SYSLOG = Pattern.compile("^.*? kernel: ");

  private static final String RACE = "BUG: KCSAN: ";

  /** A guess of the unwinder's begins with a question mark, and so does not match. */
  private static final Pattern FRAME =
      Pattern.compile(
          "(?:RIP: 0010:|R?IP:?"
              + " )?\\s*(?:\\[<\\p{XDigit}+>]\\s+)*([A-Za-z_]\\w*)[\\w.]*(?:\\+0x\\p{XDigit}+/0x\\p{XDigit}+(?:"
              + " \\S+:\\d+)?(?: \\[(\\w+)[^]]*])?|\\s+\\S+:\\d+ \\[inline])\\s*");

  private static final Pattern NEXT_STACK =
      Pattern.compile(
          "(Allocated|Freed)\\b.*|(Last|Second to last) potentially"
              + " related.*|(read|write|read-write)\\b.* to 0x.*");

  private static final Pattern END =
      Pattern.compile("---\\[ end .*|The buggy address .*|Reported by Kernel Concurrency.*");

  /** Checkers, allocators and what nearly every stack has say nothing of one bug. */
  private static final Pattern GENERAL =
      Pattern.compile(
          "_*(dump_stack|print_|k?asan|kcsan|kfence|check_(memory_)?region|instrument_|save_stack|stack_trace|set_track|poison_slab"
              + "|v?panic|warn|report_bug|handle_|do_(error_)?trap|do_invalid_op|invalid_op|exc_|asm_|object_err"
              + "|slab_|k[vmz]*alloc|k[vz]?free|kmem_cache|do_kmalloc|cache_free|mem(cpy|set|move)|list_|hlist_"
              + "|(raw_|arch_)?atomic|lock_(acquire|release)|(do_)?raw_(spin|read|write)|spin_|mutex_|refcount_"
              + "|(read|write)_once|(x64_|do_|se_)?sys(call|_call)|(x64_|se_|do_)?sys_ioctl|SyS_ioctl|SYSC_ioctl|(do_)?vfs_ioctl|entry_|ret_from"
              + "|kthread|worker_thread|process_(one_work|scheduled_works)).*");

  /**
   * Reads a log.
   *
   * @throws BadInputException if it has no report with a stack
   */
  public static OopsLog read(Path log) {
    try {
      if (Files.size(log) > MOST_BYTES) {
        throw new BadInputException(
            "%s has more than %d MB. Cut it down to the report.".formatted(log, MOST_BYTES >> 20));
      }
      OopsLog report = parse(new String(Files.readAllBytes(log), UTF_8));
      if (report.stacks.isEmpty()) {
        throw new BadInputException(
            log
                + " has no report of a kernel with a stack. Give a console log with an oops, or a"
                + " report of KASAN or KCSAN, as plain text.");
      }
      return report;
    } catch (IOException e) {
      throw new BadInputException("cannot read the log " + log + ". Check its path.", e);
    }
  }

  static OopsLog parse(String text) {
    List<String> lines =
        text.replace("\uFEFF", "")
            .lines()
            .map(
                line ->
                    ConsoleLog.withoutPrefix(
                            SYSLOG.matcher(ConsoleLog.withoutPrefix(line)).replaceFirst(""))
                        .strip())
            .dropWhile(line -> !line.startsWith(RACE) && ReportHeader.of(line).isEmpty())
            .filter(line -> !line.isEmpty())
            .takeWhile(line -> !END.matcher(line).matches())
            .limit(MOST_LINES_A_REPORT)
            .toList();
    List<Set<String>> stacks = new ArrayList<>(List.of(new LinkedHashSet<>()));
    Set<String> modules = new LinkedHashSet<>();
    for (String line : lines) {
      Matcher frame = FRAME.matcher(line);
      if (NEXT_STACK.matcher(line).matches()) {
        stacks.add(new LinkedHashSet<>());
      } else if (frame.matches()) {
        if (frame.group(2) != null && !frame.group(2).equals("inline")) {
          modules.add(frame.group(2));
        }
        if (!isGeneral(frame.group(1)) && stacks.getLast().size() < TOP_OF_A_STACK) {
          stacks.getLast().add(frame.group(1));
        }
      }
    }
    String title = lines.isEmpty() ? "" : lines.getFirst();
    return new OopsLog(
        title,
        stacks.stream().filter(stack -> !stack.isEmpty()).map(List::copyOf).toList(),
        modules,
        title.startsWith(RACE));
  }

  public static boolean isGeneral(String function) {
    return GENERAL.matcher(function).matches();
  }
}
