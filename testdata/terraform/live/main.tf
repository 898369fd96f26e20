variable "text" {}

variable "list" {
  type = list(any)
}

variable "beaten" {
  default = "default"
}

module "sites" {
  source   = "../modules/sites"
  regions  = { north = 1, south = null }
  given    = [var.text, var.list, var.beaten]
  required = null
}
