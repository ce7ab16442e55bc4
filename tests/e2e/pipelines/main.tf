# Twelve servers that are replaced when the image changes. The state lies outside the checkout, as a backend's would.
terraform {
  backend "local" {
    path = "STATE_FILE"
  }
}

resource "terraform_data" "server" {
  count            = 12
  triggers_replace = "image-1"
}
