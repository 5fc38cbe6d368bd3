#!/usr/bin/env bash
set -eu

bin/rails generate migration AddAppleIdToUsers 'apple_id:string{128}:uniq'
