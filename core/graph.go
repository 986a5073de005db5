package core

func graphOperations() []Operation { return nil }
