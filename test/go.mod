module github.com/mongocdc/mongocdc/test

go 1.26.0
