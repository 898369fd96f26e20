locals {
  tool = "opentofu"
}
