export const format = (number) => String(Number(number.toPrecision(12)));
