package dev.deadheat.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyName;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.AnnotatedMethod;
import com.fasterxml.jackson.databind.introspect.AnnotatedParameter;
import com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.type.LogicalType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How Jackson binds file records. Such a record is a JSON object, with its components as fields.
 * Each must be there unless it is nullable or is marked otherwise, and unknown fields are ignored.
 * A component has a type of the model only if that has a {@link Conversion}, so that no name in the
 * model reaches a file.
 *
 * <p>Of Jackson's own annotations only two are read, since looking for all would slow start-up.
 */
final class JsonBinding extends NopAnnotationIntrospector {
  private static final long serialVersionUID = 1L;

  /** Left out of the file if it is null or, where it cannot be null, if it is false or empty. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface Omissible {}

  /** Always written. If a file lacks it, it is false, zero or empty. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface Defaulted {}

  /** Written as text, because many readers of JSON round numbers of 64 bits. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface Hex {}

  static ObjectMapper newMapper() {
    return JsonMapper.builder()
        .annotationIntrospector(new JsonBinding())
        .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
        .withCoercionConfigDefaults(
            config ->
                Stream.of(
                        CoercionInputShape.Integer,
                        CoercionInputShape.Float,
                        CoercionInputShape.Boolean,
                        CoercionInputShape.String,
                        CoercionInputShape.EmptyString)
                    .forEach(shape -> config.setCoercion(shape, CoercionAction.Fail)))
        .withCoercionConfig(
            LogicalType.Float,
            config -> config.setCoercion(CoercionInputShape.Integer, CoercionAction.TryConvert))
        .build();
  }

  @Override
  public @Nullable Conversion<?, ?> findSerializationConverter(Annotated target) {
    if (target instanceof AnnotatedClass) {
      return Conversion.of(target.getRawType());
    }
    return target.hasAnnotation(Hex.class) ? Conversion.HEX : null;
  }

  @Override
  public @Nullable Conversion<?, ?> findDeserializationConverter(Annotated target) {
    Conversion<?, ?> conversion = findSerializationConverter(target);
    return conversion == null ? null : conversion.reversed();
  }

  @Override
  public JsonSetter.Value findSetterInfo(Annotated target) {
    boolean mayLack =
        target.hasAnnotation(Omissible.class) || target.hasAnnotation(Defaulted.class);
    Nulls nulls = isNullable(target) ? Nulls.SET : mayLack ? Nulls.AS_EMPTY : Nulls.FAIL;
    return JsonSetter.Value.construct(nulls, Nulls.FAIL);
  }

  @Override
  public JsonInclude.Value findPropertyInclusion(Annotated target) {
    return target.hasAnnotation(Omissible.class)
        ? JsonInclude.Value.construct(
            isNullable(target) ? Include.NON_NULL : Include.NON_DEFAULT, null)
        : JsonInclude.Value.empty();
  }

  @Override
  public @Nullable PropertyName findNameForSerialization(Annotated target) {
    JsonProperty name = target.getAnnotation(JsonProperty.class);
    return name == null ? null : new PropertyName(name.value());
  }

  @Override
  public @Nullable PropertyName findNameForDeserialization(Annotated target) {
    return findNameForSerialization(target);
  }

  @Override
  public String @Nullable [] findSerializationPropertyOrder(AnnotatedClass target) {
    JsonPropertyOrder order = target.getAnnotation(JsonPropertyOrder.class);
    return order == null ? null : order.value();
  }

  private static boolean isNullable(Annotated target) {
    Method accessor =
        switch (target) {
          case AnnotatedMethod method -> method.getAnnotated();
          case AnnotatedParameter parameter when parameter.getDeclaringClass().isRecord() ->
              parameter
                  .getDeclaringClass()
                  .getRecordComponents()[parameter.getIndex()]
                  .getAccessor();
          default -> null;
        };
    return accessor != null
        && accessor.getAnnotatedReturnType().isAnnotationPresent(Nullable.class);
  }
}
