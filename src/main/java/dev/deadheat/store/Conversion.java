package dev.deadheat.store;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.fasterxml.jackson.databind.util.Converter;
import dev.deadheat.model.Labelled;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.plan.ThreadName;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** From a value of the model to what stands for it in a file, and back. */
record Conversion<M, F>(Class<M> model, Class<F> file, Function<M, F> write, Function<F, M> read)
    implements Converter<M, F> {
  private static final Pattern HEX_FORM = Pattern.compile("0x\\p{XDigit}{1,16}");
  private static final long MOST_MILLISECONDS = Duration.ofDays(100 * 365).toMillis();

  static final Conversion<Long, String> HEX =
      text(Long.class, value -> "0x" + Long.toHexString(value), Conversion::parseHex);

  private static final List<Conversion<?, ?>> SCALARS =
      List.of(
          text(Path.class, Path::toString, Path::of),
          text(ThreadName.class, ThreadName::path, ThreadName::new),
          text(VariableChange.class, VariableChange::text, VariableChange::parse),
          text(Switch.class, ScheduleJson::text, ScheduleJson::parseSwitch),
          new Conversion<>(
              Duration.class,
              Long.class,
              Duration::toMillis,
              milliseconds -> Duration.ofMillis(Math.clamp(milliseconds, 0, MOST_MILLISECONDS))));

  /** Null for a file record, and for what JSON has itself. */
  static @Nullable Conversion<?, ?> of(Class<?> type) {
    Class<?> mirror = Mirrors.ALL.get(type);
    if (mirror != null) {
      return mirrored(type, mirror);
    }
    if (Labelled.class.isAssignableFrom(type)) {
      return labelled(type.asSubclass(Labelled.class));
    }
    return SCALARS.stream()
        .filter(each -> each.model.isAssignableFrom(type))
        .findAny()
        .orElse(null);
  }

  private static <M, F> Conversion<M, F> mirrored(Class<M> model, Class<F> file) {
    return new Conversion<>(
        model, file, value -> Mirrors.copy(value, file), value -> Mirrors.copy(value, model));
  }

  private static <M extends Labelled> Conversion<M, String> labelled(Class<M> type) {
    return text(type, Labelled::label, label -> Labelled.parse(type, label));
  }

  private static <M> Conversion<M, String> text(
      Class<M> type, Function<M, String> write, Function<String, M> read) {
    return new Conversion<>(type, String.class, write, read);
  }

  static long parseHex(String text) {
    Json.check(HEX_FORM.matcher(text).matches(), "it is no hexadecimal number");
    return Long.parseUnsignedLong(text.substring(2), 16);
  }

  Conversion<F, M> reversed() {
    return new Conversion<>(file, model, read, write);
  }

  @Override
  public F convert(M value) {
    return write.apply(value);
  }

  @Override
  public JavaType getInputType(TypeFactory types) {
    return types.constructType(model);
  }

  @Override
  public JavaType getOutputType(TypeFactory types) {
    return types.constructType(file);
  }
}
