package dev.deadheat.diagnosis;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.x86.FunctionDigests;
import dev.deadheat.model.SourceText;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.identity.Code;
import dev.deadheat.model.identity.Place;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The source files and the machine code of the program that is being hunted. */
public final class ProgramCode implements Code {
  private static final Pattern NO_CODE = Pattern.compile("(//.*|/\\*.*|\\*([ /].*)?)?");

  private final FunctionDigests digests;
  private final Map<String, List<String>> files = new HashMap<>();

  public ProgramCode(Modules modules) {
    digests = new FunctionDigests(modules);
  }

  @Override
  public Optional<Anchor.Line> line(Frame frame) {
    String file = frame.file();
    if (file == null) {
      return Optional.empty();
    }
    List<String> lines = files.computeIfAbsent(file, SourceText::lines);
    int index = frame.line() - 1;
    if (index < 0 || index >= lines.size()) {
      return Optional.empty();
    }
    return Optional.of(
        new Anchor.Line(
            frame.function(),
            file,
            frame.line(),
            SourceText.cut(lines.get(index).strip()),
            firstCode(lines.subList(0, index).reversed()),
            firstCode(lines.subList(index + 1, lines.size()))));
  }

  private static String firstCode(List<String> lines) {
    return lines.stream()
        .map(line -> SourceText.cut(line.strip()))
        .filter(line -> !NO_CODE.matcher(line).matches())
        .findFirst()
        .orElse("");
  }

  @Override
  public Optional<Place> unnamed(Frame frame) {
    String address = frame.function();
    long offset = Long.parseUnsignedLong(address.substring(address.lastIndexOf('x') + 1), 16);
    return Optional.ofNullable(frame.module())
        .flatMap(module -> digests.at(new Site(module, offset)))
        .map(at -> new Place(at.digest(), List.of("+" + at.offset()), address, false));
  }
}
