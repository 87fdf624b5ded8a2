#include "tests/fuzz/support/mutator.h"

#include <map>

#include "tests/fuzz/support/elements.h"
#include "tests/fuzz/support/field.h"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t room);

namespace graphd::fuzz {
namespace {

using Descriptor = Field::Descriptor;

constexpr size_t kRememberedValues = 256;
constexpr int kLongList = 8;

void ForEachField(Message& message, absl::FunctionRef<void(const Descriptor*, int count)> visit) {
  std::vector<const Descriptor*> present;
  message.GetReflection()->ListFields(message, &present);
  for (const Descriptor* field : present) {
    visit(field, field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 1);
  }
}

// A changed name mostly ends a call early, while a changed number reaches a kernel.
int WeightOf(const Descriptor* field) {
  if (field->name() == "onnx") return 0;
  if (field->type() == Descriptor::TYPE_BYTES) {
    return field->name().ends_with("data") || field->name() == "tensor_content" ? 12 : 2;
  }
  if (field->name() == "text") return 6;
  if (field->type() == Descriptor::TYPE_STRING || field->message_type() != nullptr) return 1;
  return field->enum_type() != nullptr ? 3 : 10;
}

class Mutation {
 public:
  Mutation(const std::vector<Message*>& roots, Dice& dice) : dice_(dice) {
    for (Message* root : roots) {
      ForEachMessage(*root, [&](Message& message) {
        messages_.push_back(&message);
        ForEachField(message, [&](const Descriptor* field, int count) {
          for (int i = 0; i < count; ++i) fields_.push_back({&message, field, i});
          chances_.insert(chances_.end(), WeightOf(field) * std::min(count, kLongList),
                          {fields_.size() - count, count});
        });
      });
    }
  }

  void Apply() {
    const int kind = dice_.Below(20);
    if (kind < 2 || chances_.empty()) return AddAny();
    for (int i = 0; i < 4; ++i) Remember(dice_.Among(fields_));
    const auto [first, count] = dice_.Among(chances_);
    const Field field = fields_[first + dice_.Below(count)];
    if (kind < 4) return field.Remove();
    if (kind < 6 && field.descriptor->is_repeated()) {
      return Field::Add(*field.message, field.descriptor).Set(field.Get());
    }
    if (field.descriptor->type() == Descriptor::TYPE_BYTES && !dice_.OneIn(16) &&
        ChangeElements(*field.message, dice_)) {
      return;
    }
    if (kind < 13 || field.Is(Descriptor::CPPTYPE_MESSAGE)) return field.Set(OtherValue(field));
    ReplaceThroughout(field, OtherValue(field));
    // Only an empty tensor can have a huge dimension.
    const Field beside = fields_[first + dice_.Below(count)];
    if (field.Is(Descriptor::CPPTYPE_INT64) && beside.index != field.index && dice_.OneIn(3)) {
      ReplaceThroughout(beside, int64_t{0});
    }
  }

 private:
  // Values of other inputs, by their field: the words and parts that mean something there.
  static std::vector<Field::Value>& Remembered(const Field& field) {
    static std::map<const Descriptor*, std::vector<Field::Value>> values;
    return values[field.descriptor];
  }

  void Remember(const Field& field) {
    std::vector<Field::Value>& values = Remembered(field);
    (values.size() < kRememberedValues ? values.emplace_back() : dice_.Among(values)) = field.Get();
  }

  void AddAny() {
    Message& message = *dice_.Among(messages_);
    const auto& type = *message.GetDescriptor();
    if (type.field_count() == 0) return;
    const Field field = Field::Add(message, type.field(dice_.Below(type.field_count())));
    field.Set(OtherValue(field));
  }

  Field::Value OtherValue(const Field& field) {
    Field::Value value = field.Get();
    if (field.Is(Descriptor::CPPTYPE_BOOL)) return 1 - std::get<int64_t>(value);
    if (const auto* type = field.descriptor->enum_type()) {
      return int64_t{type->value(dice_.Below(type->value_count()))->number()};
    }
    if (const auto* number = std::get_if<double>(&value)) return OddNumber(*number, dice_);
    if (const auto* integer = std::get_if<int64_t>(&value); integer && !dice_.OneIn(8)) {
      return OddInteger(*integer, dice_);
    }
    auto* const text = std::get_if<std::string>(&value);
    if (text != nullptr && dice_.OneIn(2)) return OtherText(field, std::move(*text));
    return Remembered(field).empty() ? value : dice_.Among(Remembered(field));
  }

  std::string OtherText(const Field& field, std::string text) {
    for (int tries = 0; tries < 3 && !fields_.empty(); ++tries) {
      const Field& other = dice_.Among(fields_);
      if (other.descriptor == field.descriptor) return std::get<std::string>(other.Get());
    }
    const size_t size = text.size();
    text.resize(size + 24);
    text.resize(LLVMFuzzerMutate(text.data(), size, text.size()));
    if (field.descriptor->type() == Descriptor::TYPE_STRING) {
      for (char& c : text) c &= 0x7F;  // It must stay UTF-8.
    }
    return text;
  }

  // So that the shapes, types or names which agreed still do.
  void ReplaceThroughout(const Field& chosen, const Field::Value& to) {
    const Field::Value from = chosen.Get();
    for (const Field& field : fields_) {
      if (field.descriptor->type() == chosen.descriptor->type() &&
          field.descriptor->enum_type() == chosen.descriptor->enum_type() && field.Get() == from) {
        field.Set(to);
      }
    }
    if (!chosen.Is(Descriptor::CPPTYPE_INT64) || dice_.OneIn(2)) return;
    for (Message* message : messages_) {
      ReplaceElements(*message, std::get<int64_t>(from), std::get<int64_t>(to));
    }
  }

  Dice& dice_;
  std::vector<Message*> messages_;
  std::vector<Field> fields_;
  std::vector<std::pair<size_t, int>> chances_;  // Runs of `fields_`, each as often as it weighs.
};

}  // namespace

void Mutate(const std::vector<Message*>& roots, Dice& dice) { Mutation(roots, dice).Apply(); }

size_t Store(const Message& message, std::span<char> buffer, size_t old_size) {
  const std::string bytes = message.SerializeAsString();
  return bytes.size() > buffer.size() ? old_size : bytes.copy(buffer.data(), bytes.size());
}

void ForEachMessage(Message& root, absl::FunctionRef<void(Message&)> visit) {
  visit(root);
  ForEachField(root, [&](const Descriptor* field, int count) {
    const auto& reflection = *root.GetReflection();
    for (int i = 0; i < count && field->message_type() != nullptr; ++i) {
      ForEachMessage(field->is_repeated() ? *reflection.MutableRepeatedMessage(&root, field, i)
                                          : *reflection.MutableMessage(&root, field),
                     visit);
    }
  });
}

}  // namespace graphd::fuzz
