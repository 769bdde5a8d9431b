"""The games behind Gymnasium's and PettingZoo's interfaces, for other people's learners. No torch."""
