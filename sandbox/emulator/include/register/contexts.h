// What an operator's tiling function and its shape inference are given.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "graph/types.h"
#include "tiling/platform/platform_ascendc.h"

namespace opsmith::emulator {
class OperatorCall;
}  // namespace opsmith::emulator

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(std::initializer_list<int64_t> lengths) {
    for (const int64_t length : lengths) AppendDim(length);
  }

  size_t GetDimNum() const { return axes_; }
  void SetDimNum(size_t axes) { axes_ = std::min(axes, kMaxDimNum); }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? lengths_[axis] : kInvalidDimValue; }
  void SetDim(size_t axis, int64_t length) {
    if (axis >= kMaxDimNum) return;
    lengths_[axis] = length;
    axes_ = std::max(axes_, axis + 1);
  }
  Shape& AppendDim(int64_t length) {
    SetDim(axes_, length);
    return *this;
  }
  bool IsScalar() const { return axes_ == 0; }
  void SetScalar() { axes_ = 0; }
  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (size_t axis = 0; axis < axes_; ++axis) size *= lengths_[axis];
    return size;
  }

  const int64_t& operator[](size_t axis) const { return lengths_[axis]; }
  int64_t& operator[](size_t axis) { return lengths_[axis]; }
  bool operator==(const Shape& other) const {
    return std::equal(lengths_, lengths_ + axes_, other.lengths_, other.lengths_ + other.axes_);
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t axes_ = 0;
  int64_t lengths_[kMaxDimNum] = {};
};

// It is not a Shape, and has no GetDim: ask it for one.
class StorageShape {
 public:
  const Shape& GetOriginShape() const { return shape_; }
  const Shape& GetStorageShape() const { return shape_; }
  Shape& MutableOriginShape() { return shape_; }
  Shape& MutableStorageShape() { return shape_; }

 private:
  Shape shape_;
};

class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const { return type_; }
  ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
  ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }

 private:
  friend class opsmith::emulator::OperatorCall;

  ge::DataType type_ = ge::DT_UNDEFINED;
};

class Tensor : public CompileTimeTensorDesc {
 public:
  const StorageShape& GetShape() const { return shape_; }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return GetShapeSize() * ge::GetSizeByDataType(GetDataType()); }

  // Device memory, which the host cannot read.
  template <typename T>
  const T* GetData() const {
    return static_cast<const T*>(data_);
  }

 private:
  friend class opsmith::emulator::OperatorCall;

  StorageShape shape_;
  void* data_ = nullptr;
};

class ContinuousVector {
 public:
  size_t GetSize() const { return size_; }
  const void* GetData() const { return data_; }

 private:
  friend class opsmith::emulator::OperatorCall;

  size_t size_ = 0;
  const void* data_ = nullptr;
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): as the documented interface does
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class RuntimeAttrs {
 public:
  size_t GetAttrNum() const { return values_.size(); }

  // An Int is an int64_t and a Float a float; nothing converts them to T.
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    return index < values_.size() ? static_cast<const T*>(values_[index]) : nullptr;
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const auto* GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }

 private:
  friend class opsmith::emulator::OperatorCall;

  std::vector<const void*> values_;
};

class TilingData {
 public:
  void* GetData() { return words_.data(); }
  size_t GetCapacity() const { return words_.size() * sizeof(uint64_t); }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t bytes) { size_ = bytes; }

 private:
  std::vector<uint64_t> words_ = std::vector<uint64_t>(4096);
  size_t size_ = 0;
};

// Each accessor gives null for a tensor that the operator does not have.
class NodeContext {
 public:
  const RuntimeAttrs* GetAttrs() const { return &attributes_; }
  const char* GetNodeName() const { return name_; }
  const char* GetNodeType() const { return name_; }
  size_t GetComputeNodeInputNum() const { return inputs_.size(); }
  size_t GetComputeNodeOutputNum() const { return outputs_.size(); }
  const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return find(inputs_, index); }
  const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const { return GetInputDesc(index); }
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return find(outputs_, index); }
  const Tensor* GetInputTensor(size_t index) const { return find(inputs_, index); }
  const Tensor* GetRequiredInputTensor(size_t index) const { return GetInputTensor(index); }
  const Tensor* GetOptionalInputTensor(size_t index) const { return GetInputTensor(index); }

 protected:
  friend class opsmith::emulator::OperatorCall;

  static const Tensor* find(const std::vector<Tensor>& tensors, size_t index) {
    return index < tensors.size() && tensors[index].GetDataType() != ge::DT_UNDEFINED ? &tensors[index] : nullptr;
  }

  const char* name_ = "";
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  RuntimeAttrs attributes_;
};

class TilingContext : public NodeContext {
 public:
  const StorageShape* GetInputShape(size_t index) const { return shape_of(find(inputs_, index)); }
  const StorageShape* GetRequiredInputShape(size_t index) const { return GetInputShape(index); }
  const StorageShape* GetOptionalInputShape(size_t index) const { return GetInputShape(index); }
  const StorageShape* GetOutputShape(size_t index) const { return shape_of(find(outputs_, index)); }
  fe::PlatFormInfos* GetPlatformInfo() const {
    return reinterpret_cast<fe::PlatFormInfos*>(const_cast<TilingContext*>(this));
  }

  uint32_t GetBlockDim() const { return blocks_; }
  ge::graphStatus SetBlockDim(uint32_t blocks) {
    blocks_ = blocks;
    return ge::GRAPH_SUCCESS;
  }

  uint64_t GetTilingKey() const { return key_; }
  ge::graphStatus SetTilingKey(uint64_t key) {
    key_ = key;
    return ge::GRAPH_SUCCESS;
  }

  size_t* GetWorkspaceSizes(size_t count) { return count <= max_workspaces ? workspace_bytes_ : nullptr; }
  TilingData* GetRawTilingData() { return &data_; }

  template <typename T>
  T* GetTilingData() {
    if (sizeof(T) > data_.GetCapacity()) return nullptr;
    data_.SetDataSize(sizeof(T));
    return static_cast<T*>(data_.GetData());
  }

 private:
  friend class opsmith::emulator::OperatorCall;
  static constexpr size_t max_workspaces = 16;

  static const StorageShape* shape_of(const Tensor* tensor) {
    return tensor != nullptr ? &tensor->GetShape() : nullptr;
  }

  uint32_t blocks_ = 0;
  uint64_t key_ = 0;
  size_t workspace_bytes_[max_workspaces] = {};
  TilingData data_;
};

// Only graphs infer: a binding makes its outputs itself. So these two must compile, but are never handed to anyone.
class InferShapeContext : public NodeContext {
 public:
  const Shape* GetInputShape(size_t index) const {
    const Tensor* const tensor = find(inputs_, index);
    return tensor != nullptr ? &tensor->GetOriginShape() : nullptr;
  }
  const Shape* GetRequiredInputShape(size_t index) const { return GetInputShape(index); }
  const Shape* GetOptionalInputShape(size_t index) const { return GetInputShape(index); }
  Shape* GetOutputShape(size_t index) { return index < shapes_.size() ? &shapes_[index] : nullptr; }

 private:
  std::vector<Shape> shapes_;
};

class InferDataTypeContext : public NodeContext {
 public:
  ge::DataType GetInputDataType(size_t index) const {
    return index < inputs_.size() ? inputs_[index].GetDataType() : ge::DT_UNDEFINED;
  }
  ge::DataType GetOptionalInputDataType(size_t index) const { return GetInputDataType(index); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
    if (index >= types_.size()) return ge::GRAPH_FAILED;
    types_[index] = type;
    return ge::GRAPH_SUCCESS;
  }

 private:
  std::vector<ge::DataType> types_;
};

}  // namespace gert
