#!/usr/bin/env bash
set -eu

bin/rails generate migration RemoveSlugFromBoard slug:string
